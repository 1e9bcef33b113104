package turboprop.gateway.runners.pod;

import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.api.model.Node;
import io.fabric8.kubernetes.api.model.PodTemplate;
import io.fabric8.kubernetes.api.model.ResourceQuota;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.fabric8.kubernetes.client.informers.ResourceEventHandler;
import io.fabric8.kubernetes.client.informers.SharedIndexInformer;
import io.fabric8.kubernetes.client.informers.cache.ReducedStateItemStore;
import io.fabric8.kubernetes.client.informers.cache.Store;
import io.smallrye.mutiny.Uni;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Consumer;
import org.jboss.logging.Logger;
import turboprop.gateway.core.runner.RunnerLoop;

/** The informers, which keep the gateway's pods, the pod templates and the quotas in memory. */
final class ClusterCache {
  private static final Logger LOG = Logger.getLogger(ClusterCache.class);
  private static final long NODES_PER_PAGE = 200;

  /** The gateway's resources of one kind. {@code ready} completes once the caches are filled. */
  record Watch<T>(Store<T> store, CompletableFuture<Void> ready) {}

  private final KubernetesClient client;
  private final Optional<String> onlyNamespace;
  private final Map<String, String> ownership;
  private final RunnerLoop loop;
  private final List<SharedIndexInformer<?>> informers = new CopyOnWriteArrayList<>();
  private final SharedIndexInformer<PodTemplate> templates;
  private CompletableFuture<Void> sharedReady = new CompletableFuture<>();
  private volatile String obstacle = "it has not answered yet";

  ClusterCache(
      KubernetesClient client,
      Optional<String> only,
      Map<String, String> ownership,
      RunnerLoop loop) {
    this.client = client;
    this.onlyNamespace = only;
    this.ownership = ownership;
    this.loop = loop;
    templates = informer(PodTemplate.class, Map.of());
  }

  /** Starts to watch templates and quotas, and returns at once. Call it before {@link #watch}. */
  void start(Consumer<String> quotaChangedIn) {
    Consumer<ResourceQuota> changed =
        quota -> quotaChangedIn.accept(quota.getMetadata().getNamespace());
    SharedIndexInformer<ResourceQuota> quotas = informer(ResourceQuota.class, Map.of());
    quotas.addEventHandler(onLoop(changed, changed));
    sharedReady = CompletableFuture.allOf(run(templates), run(quotas));
  }

  /** Returns at once. The two consumers are called on the loop, in the order of the changes. */
  <T extends HasMetadata> Watch<T> watch(Class<T> type, Consumer<T> changed, Consumer<T> removed) {
    return watch(type, ownership, changed, removed);
  }

  <T extends HasMetadata> Watch<T> watch(
      Class<T> type, Map<String, String> labels, Consumer<T> changed, Consumer<T> removed) {
    SharedIndexInformer<T> informer = informer(type, labels);
    informer.addEventHandler(onLoop(changed, removed));
    return new Watch<>(informer.getStore(), CompletableFuture.allOf(sharedReady, run(informer)));
  }

  /** Completes once every node has been listed. A node's object is large, so none is kept. */
  Uni<Void> watchNodes(Consumer<Node> changed, Consumer<Node> removed) {
    var names =
        new ReducedStateItemStore<>(
            ReducedStateItemStore.NAME_KEY_STATE, Node.class, client.getKubernetesSerialization());
    SharedIndexInformer<Node> informer =
        client.nodes().withLimit(NODES_PER_PAGE).runnableInformer(0).itemStore(names);
    informers.add(informer);
    informer.addEventHandler(onLoop(changed, removed));
    return Uni.createFrom().completionStage(run(informer));
  }

  /** Completes once the caches have been filled, and during subscription if they have. */
  Uni<Void> synced(Watch<?> watch, Consumer<String> waitingBecause) {
    if (!watch.ready().isDone()) {
      waitingBecause.accept("Waiting for Kubernetes: " + obstacle);
    }
    return Uni.createFrom().completionStage(watch.ready()::copy);
  }

  Optional<PodTemplate> template(String namespace, String name) {
    return Optional.ofNullable(templates.getStore().getByKey(namespace + "/" + name));
  }

  void close() {
    informers.forEach(SharedIndexInformer::stop);
  }

  private <T extends HasMetadata> SharedIndexInformer<T> informer(
      Class<T> type, Map<String, String> labels) {
    var all = client.resources(type);
    var scope =
        onlyNamespace.isPresent() ? all.inNamespace(onlyNamespace.get()) : all.inAnyNamespace();
    SharedIndexInformer<T> informer = scope.withLabels(labels).runnableInformer(0);
    informers.add(informer);
    return informer;
  }

  /** An informer retries until it is stopped. If that comes first, the result never completes. */
  private CompletableFuture<Void> run(SharedIndexInformer<?> informer) {
    return informer
        .exceptionHandler(this::tryAgain)
        .start()
        .toCompletableFuture()
        .exceptionallyCompose(stopped -> new CompletableFuture<>());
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
