package turboprop.gateway.runners.pod;

import static java.util.Objects.requireNonNullElse;

import io.fabric8.kubernetes.api.model.Event;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.api.model.PodTemplate;
import io.fabric8.kubernetes.api.model.Status;
import io.fabric8.kubernetes.client.Config;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.fabric8.kubernetes.client.KubernetesClientBuilder;
import io.fabric8.kubernetes.client.KubernetesClientException;
import io.fabric8.kubernetes.client.dsl.Resource;
import io.fabric8.kubernetes.client.dsl.base.PatchContext;
import io.fabric8.kubernetes.client.dsl.base.PatchType;
import io.netty.util.concurrent.DefaultThreadFactory;
import io.smallrye.mutiny.Uni;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.function.Supplier;
import java.util.stream.Stream;
import turboprop.gateway.core.runner.RunnerLoop;
import turboprop.gateway.core.task.AttemptFailure;
import turboprop.gateway.pod.spec.PodMetadata;
import turboprop.gateway.runners.pod.http.TimedClients;
import turboprop.gateway.runners.pod.namespace.Namespaces;
import turboprop.gateway.runners.pod.state.CreateRefusal;

/**
 * The gateway's requests to Kubernetes. They run on a few threads of their own, and answer on the
 * loop. Those that are described as patient wait out an outage.
 */
final class ApiServer implements Namespaces.Applier {
  private static final int THREADS = 16;
  private static final Duration TIMEOUT = Duration.ofSeconds(10);
  private static final int LOG_LINES = 200;
  private static final int LOG_BYTES = 1 << 20;
  private static final String FIELD_MANAGER = "turboprop";

  /** When the execution was accepted whose values a templated object holds. */
  private static final String VALUES_OF = "turboprop.io/values-of";

  private final KubernetesClient client;
  private final RunnerLoop loop;
  private final ExecutorService threads =
      Executors.newFixedThreadPool(THREADS, new DefaultThreadFactory("kubernetes-api", true));

  /** The log of a pod on a lost node never comes, and must not hold up other pods' requests. */
  private final ExecutorService evidenceThreads =
      Executors.newFixedThreadPool(THREADS, new DefaultThreadFactory("kubernetes-evidence", true));

  ApiServer(KubernetesClient client, RunnerLoop loop) {
    this.client = client;
    this.loop = loop;
  }

  /** Never guesses at a cluster: it is the one in the named file, or the one the gateway is in. */
  static KubernetesClient connect(Optional<Path> kubeconfig) {
    if (kubeconfig.isPresent() && !Files.isReadable(kubeconfig.get())) {
      throw new IllegalStateException("Cannot read turboprop.pods.kubeconfig: " + kubeconfig.get());
    }
    if (kubeconfig.isEmpty() && System.getenv("KUBERNETES_SERVICE_HOST") == null) {
      throw new IllegalStateException(
          "turboprop.compute is pods, but the gateway is not in a cluster and turboprop.pods.kubeconfig is not set");
    }
    Config config =
        kubeconfig
            .map(file -> Config.fromKubeconfig(file.toFile()))
            .orElseGet(() -> Config.autoConfigure(null));
    // The client's own retries would hide that a request's outcome is in doubt.
    config.setRequestRetryBackoffLimit(0);
    return new KubernetesClientBuilder()
        .withConfig(config)
        .withHttpClientFactory(new TimedClients(TIMEOUT))
        .build();
  }

  static CreateRefusal refusal(Throwable failure) {
    if (!(failure instanceof KubernetesClientException refused)) {
      return new CreateRefusal(CreateRefusal.Remedy.NONE, AttemptFailure.reportOf(failure));
    }
    String reason = Optional.ofNullable(refused.getStatus()).map(Status::getReason).orElse("");
    return CreateRefusal.of(refused.getCode(), reason, message(refused));
  }

  /** The server's own words, without the request around them. */
  static String message(Throwable failure) {
    if (failure instanceof KubernetesClientException refused && refused.getStatus() != null) {
      return requireNonNullElse(refused.getStatus().getMessage(), "status " + refused.getCode());
    }
    if (failure instanceof IOException) {
      return "the API server cannot be reached (" + failure + ")";
    }
    Throwable cause = failure.getCause();
    return cause == null ? failure.toString() : message(cause);
  }

  Uni<Pod> create(Pod pod) {
    return call(
        () -> client.pods().inNamespace(pod.getMetadata().getNamespace()).resource(pod).create());
  }

  /** Patient. */
  Uni<Optional<Pod>> find(ResourceKey key) {
    return patiently(
        () ->
            Optional.ofNullable(
                client.pods().inNamespace(key.namespace()).withName(key.name()).get()));
  }

  /** Patient. */
  Uni<Optional<PodTemplate>> findTemplate(String namespace, String name) {
    return patiently(
        () ->
            Optional.ofNullable(
                client.v1().podTemplates().inNamespace(namespace).withName(name).get()));
  }

  /** Patient. The pod's processes are told to stop, and its object stays until it is released. */
  Uni<Void> delete(ResourceKey key) {
    return patiently(() -> client.pods().inNamespace(key.namespace()).withName(key.name()).delete())
        .replaceWithVoid();
  }

  /** Patient. Takes the finalizer off, after deleting the pod unless it is to be kept. */
  Uni<Void> release(Pod pod, Optional<Instant> keepUntil) {
    Map<String, Object> changes = new HashMap<>();
    changes.put("$deleteFromPrimitiveList/finalizers", List.of(PodMetadata.FINALIZER));
    keepUntil.ifPresent(
        time -> changes.put("annotations", Map.of(PodMetadata.KEEP_UNTIL, time.toString())));
    String patch = client.getKubernetesSerialization().asJson(Map.of("metadata", changes));
    Uni<Void> patched =
        patiently(
                () -> client.resource(pod).patch(PatchContext.of(PatchType.STRATEGIC_MERGE), patch))
            .replaceWithVoid()
            .onFailure(
                failure ->
                    failure instanceof KubernetesClientException refused
                        && refused.getCode() == 404)
            .recoverWithNull();
    boolean mustDelete = keepUntil.isEmpty() && pod.getMetadata().getDeletionTimestamp() == null;
    return mustDelete ? delete(ResourceKey.of(pod)).chain(() -> patched) : patched;
  }

  Uni<String> logTail(ResourceKey key, String container) {
    return forEvidence(
        () ->
            requireNonNullElse(
                client
                    .pods()
                    .inNamespace(key.namespace())
                    .withName(key.name())
                    .inContainer(container)
                    .limitBytes(LOG_BYTES)
                    .tailingLines(LOG_LINES)
                    .getLog(),
                ""));
  }

  Uni<List<Event>> events(Pod pod) {
    return forEvidence(
        () ->
            client
                .v1()
                .events()
                .inNamespace(pod.getMetadata().getNamespace())
                .withField("involvedObject.uid", pod.getMetadata().getUid())
                .list()
                .getItems());
  }

  /** Patient. */
  @Override
  public Uni<List<PodTemplate>> apply(
      String namespace, Supplier<List<String>> manifests, Instant acceptedAt) {
    return patiently(
            () -> {
              List<HasMetadata> objects = manifests.get().stream().flatMap(this::objects).toList();
              List<PodTemplate> templates = new ArrayList<>();
              for (HasMetadata object : objects) {
                if (applyUnlessNewer(namespace, object, acceptedAt) instanceof PodTemplate stored) {
                  templates.add(stored);
                }
              }
              return List.copyOf(templates);
            })
        .onFailure(KubernetesClientException.class)
        .transform(refused -> new IllegalStateException(message(refused), refused));
  }

  void close() {
    threads.shutdownNow();
    evidenceThreads.shutdownNow();
    client.close();
  }

  private Stream<HasMetadata> objects(String manifest) {
    try {
      return manifest.isBlank() ? Stream.empty() : client.resourceList(manifest).items().stream();
    } catch (RuntimeException e) {
      throw new IllegalArgumentException(
          "a template is not a valid manifest: " + e.getMessage(), e);
    }
  }

  /** Gives the object as the API server now has it. */
  private HasMetadata applyUnlessNewer(
      String usualNamespace, HasMetadata object, Instant acceptedAt) {
    String namespace = requireNonNullElse(object.getMetadata().getNamespace(), usualNamespace);
    object.getMetadata().getAnnotations().put(VALUES_OF, acceptedAt.toString());
    Resource<HasMetadata> resource = client.resource(object).inNamespace(namespace);
    return Optional.ofNullable(resource.get())
        .filter(
            existing ->
                PodMetadata.time(existing, VALUES_OF).filter(acceptedAt::isBefore).isPresent())
        .orElseGet(() -> resource.fieldManager(FIELD_MANAGER).forceConflicts().serverSideApply());
  }

  private <T> Uni<T> call(Supplier<T> request) {
    return Uni.createFrom().item(request).runSubscriptionOn(threads).emitOn(loop);
  }

  /** A request that is cancelled while it waits for a thread is never sent. */
  private <T> Uni<T> forEvidence(Supplier<T> request) {
    return Uni.createFrom()
        .completionStage(() -> CompletableFuture.supplyAsync(request, evidenceThreads))
        .emitOn(loop);
  }

  private <T> Uni<T> patiently(Supplier<T> request) {
    return call(request)
        .onFailure(
            failure ->
                failure instanceof KubernetesClientException refused
                    && CreateRefusal.mayPass(refused.getCode()))
        .retry()
        .withBackOff(PodTimers.backoff(0), Duration.ofSeconds(10))
        .indefinitely()
        .emitOn(loop);
  }
}
