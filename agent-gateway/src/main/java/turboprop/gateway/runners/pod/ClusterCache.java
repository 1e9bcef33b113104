package turboprop.gateway.runners.pod;

import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.api.model.PodTemplate;
import io.fabric8.kubernetes.api.model.ResourceQuota;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.fabric8.kubernetes.client.informers.ResourceEventHandler;
import io.fabric8.kubernetes.client.informers.SharedIndexInformer;
import io.smallrye.mutiny.Uni;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.jboss.logging.Logger;
import turboprop.gateway.core.runner.RunnerLoop;

/** The informers, which keep the gateway's pods, the pod templates and the quotas in memory. */
final class ClusterCache {
  private static final Logger LOG = Logger.getLogger(ClusterCache.class);

  /** Is told on the loop, in the order of the changes. */
  interface Listener {
    void podChanged(Pod pod);

    void podRemoved(Pod pod);

    void quotaChanged(String namespace);
  }

  private final RunnerLoop loop;
  private final SharedIndexInformer<Pod> pods;
  private final SharedIndexInformer<PodTemplate> templates;
  private final SharedIndexInformer<ResourceQuota> quotas;
  private final CompletableFuture<Void> synced = new CompletableFuture<>();
  private volatile String obstacle = "it has not answered yet";

  ClusterCache(
      KubernetesClient client,
      Optional<String> only,
      Map<String, String> ownership,
      RunnerLoop loop) {
    this.loop = loop;
    pods =
        (only.isPresent() ? client.pods().inNamespace(only.get()) : client.pods().inAnyNamespace())
            .withLabels(ownership)
            .runnableInformer(0);
    var allTemplates = client.v1().podTemplates();
    templates =
        (only.isPresent() ? allTemplates.inNamespace(only.get()) : allTemplates.inAnyNamespace())
            .runnableInformer(0);
    var allQuotas = client.resourceQuotas();
    quotas =
        (only.isPresent() ? allQuotas.inNamespace(only.get()) : allQuotas.inAnyNamespace())
            .runnableInformer(0);
  }

  /** Returns at once. An informer that fails tries again for as long as the gateway runs. */
  void start(Listener listener) {
    Consumer<ResourceQuota> quotaChanged =
        quota -> listener.quotaChanged(quota.getMetadata().getNamespace());
    pods.addEventHandler(onLoop(listener::podChanged, listener::podRemoved));
    quotas.addEventHandler(onLoop(quotaChanged, quotaChanged));
    CompletableFuture<?>[] starts =
        Stream.of(pods, templates, quotas)
            .map(
                informer -> informer.exceptionHandler(this::tryAgain).start().toCompletableFuture())
            .toArray(CompletableFuture<?>[]::new);
    Uni.createFrom()
        .completionStage(CompletableFuture.allOf(starts))
        .subscribe()
        .with(
            synced::complete,
            cause -> LOG.debug("The informers were stopped before they had started", cause));
  }

  /** Completes once the caches have been filled, and during subscription if they have. */
  Uni<Void> synced(Consumer<String> waitingBecause) {
    if (!synced.isDone()) {
      waitingBecause.accept("Waiting for Kubernetes: " + obstacle);
    }
    return Uni.createFrom().completionStage(synced::copy);
  }

  Optional<Pod> pod(ResourceKey key) {
    return Optional.ofNullable(pods.getStore().getByKey(key.toString()));
  }

  List<Pod> pods() {
    return pods.getStore().list();
  }

  Optional<PodTemplate> template(String namespace, String name) {
    return Optional.ofNullable(templates.getStore().getByKey(namespace + "/" + name));
  }

  void close() {
    Stream.of(pods, templates, quotas).forEach(SharedIndexInformer::stop);
  }

  private boolean tryAgain(boolean started, Throwable cause) {
    obstacle = ApiServer.message(cause);
    LOG.warnf(
        "Cannot %s watching Kubernetes, and will try again: %s",
        started ? "go on" : "start", obstacle);
    return true;
  }

  private <T> ResourceEventHandler<T> onLoop(Consumer<T> changed, Consumer<T> removed) {
    return new ResourceEventHandler<>() {
      @Override
      public void onAdd(T object) {
        loop.execute(() -> changed.accept(object));
      }

      @Override
      public void onUpdate(T before, T object) {
        onAdd(object);
      }

      @Override
      public void onDelete(T object, boolean lastStateUnknown) {
        loop.execute(() -> removed.accept(object));
      }
    };
  }
}
