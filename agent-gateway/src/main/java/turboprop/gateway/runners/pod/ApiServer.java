package turboprop.gateway.runners.pod;

import static java.util.Objects.requireNonNullElse;

import io.fabric8.kubernetes.api.model.Event;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.api.model.ListOptionsBuilder;
import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.api.model.PodTemplate;
import io.fabric8.kubernetes.api.model.Status;
import io.fabric8.kubernetes.client.Config;
import io.fabric8.kubernetes.client.CustomResource;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.fabric8.kubernetes.client.KubernetesClientBuilder;
import io.fabric8.kubernetes.client.KubernetesClientException;
import io.fabric8.kubernetes.client.dsl.Resource;
import io.fabric8.kubernetes.client.dsl.base.PatchContext;
import io.fabric8.kubernetes.client.dsl.base.PatchType;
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
import java.util.function.Supplier;
import java.util.stream.Stream;
import turboprop.gateway.core.runner.RunnerLoop;
import turboprop.gateway.core.task.AttemptFailure;
import turboprop.gateway.pod.spec.PodMetadata;
import turboprop.gateway.runners.pod.http.TimedClients;
import turboprop.gateway.runners.pod.kind.ResourceKind;
import turboprop.gateway.runners.pod.log.HttpKubeletLogs;
import turboprop.gateway.runners.pod.log.KubeletLogs;
import turboprop.gateway.runners.pod.namespace.Namespaces;
import turboprop.gateway.runners.pod.state.CreateRefusal;
import turboprop.gateway.runners.pod.state.NodeHealth;
import turboprop.runtime.thread.Threads;

/** The gateway's requests to Kubernetes. They run on their own threads, and answer on the loop. */
final class ApiServer implements Namespaces.Applier {
  private static final int THREADS = 16;
  private static final Duration TIMEOUT = Duration.ofSeconds(10);
  private static final int LOG_LINES = 200;
  private static final int LOG_BYTES = 1 << 20;
  private static final String FIELD_MANAGER = "turboprop";

  /** On an object from a template: the start time of the execution that gave its values. */
  private static final String VALUES_OF = "turboprop.io/values-of";

  private final KubernetesClient client;
  private final RunnerLoop loop;
  private final NamespaceOwners owners;
  private final ExecutorService threads = Threads.pool("kubernetes-api", THREADS);

  /** The log of a pod on a lost node never comes, and must not hold up other pods' requests. */
  private final ExecutorService diagnosticThreads = Threads.pool("kubernetes-evidence", THREADS);

  ApiServer(KubernetesClient client, RunnerLoop loop) {
    this.client = client;
    this.loop = loop;
    this.owners = new NamespaceOwners(client);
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

  /** The API server's error message, without the client's description of the request. */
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

  <T extends HasMetadata> Uni<T> create(T resource) {
    return call(
        () -> {
          owners.setOwnerOf(resource);
          return client.resource(resource).create();
        });
  }

  /** Retries during an outage. */
  Uni<NodeHealth> nodeHealth(String name) {
    return retrying(() -> Optional.ofNullable(client.nodes().withName(name).get()))
        .map(found -> found.map(NodeHealth::of).orElse(NodeHealth.DELETED))
        .onFailure(ApiServer::isForbidden)
        .recoverWithItem(NodeHealth.PRESUMED_WELL);
  }

  /** Fails if the gateway may not list nodes. Retries during an outage. */
  Uni<Void> checkNodeRights() {
    return retrying(() -> client.nodes().list(new ListOptionsBuilder().withLimit(1L).build()))
        .replaceWithVoid();
  }

  static boolean isForbidden(Throwable failure) {
    return failure instanceof KubernetesClientException refused && refused.getCode() == 403;
  }

  KubeletLogs logs(RunnerLoop answerOn) {
    return new HttpKubeletLogs(client, threads, answerOn);
  }

  /** Leaves out the scheduler's, which a pod's own status repeats, and those that stop nothing. */
  Uni<List<Event>> podWarnings(String namespace) {
    return forDiagnostics(
        () ->
            client
                .v1()
                .events()
                .inNamespace(namespace)
                .withFields(Map.of("type", "Warning", "involvedObject.kind", "Pod"))
                .withoutField("reason", "FailedScheduling")
                .withoutField("reason", "MissingClusterDNS")
                .withoutField("reason", "DNSConfigForming")
                .list()
                .getItems());
  }

  /** Retries during an outage. */
  <T extends HasMetadata> Uni<Optional<T>> find(Class<T> type, ResourceKey key) {
    return retrying(() -> Optional.ofNullable(named(type, key).get()));
  }

  /**
   * Tells the resource's work to stop, retrying during an outage. The finalizer keeps its object.
   */
  Uni<Void> delete(ResourceKind<?> kind, ResourceKey key) {
    return retrying(() -> named(kind.type(), key).withPropagationPolicy(kind.stopPolicy()).delete())
        .replaceWithVoid();
  }

  /** Deletes the resource unless it is to be kept, and removes the finalizer. Retries likewise. */
  <T extends HasMetadata> Uni<Void> release(
      ResourceKind<T> kind, T resource, Optional<Instant> keepUntil) {
    Uni<Void> patched =
        retrying(() -> removeFinalizer(kind, resource, keepUntil))
            .replaceWithVoid()
            .onFailure(
                failure ->
                    failure instanceof KubernetesClientException refused
                        && refused.getCode() == 404)
            .recoverWithNull();
    boolean mustDelete = keepUntil.isEmpty() && !resource.isMarkedForDeletion();
    return mustDelete ? delete(kind, ResourceKey.of(resource)).chain(() -> patched) : patched;
  }

  Uni<String> logTail(ResourceKey key, String container) {
    return forDiagnostics(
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

  /** Retries during an outage. */
  Uni<List<Event>> evictions(Pod pod) {
    return retrying(
        () ->
            client
                .v1()
                .events()
                .inNamespace(pod.getMetadata().getNamespace())
                .withField("involvedObject.uid", pod.getMetadata().getUid())
                .withField("reason", "Evicted")
                .list()
                .getItems());
  }

  Uni<List<Event>> events(Pod pod) {
    return forDiagnostics(
        () ->
            client
                .v1()
                .events()
                .inNamespace(pod.getMetadata().getNamespace())
                .withField("involvedObject.uid", pod.getMetadata().getUid())
                .list()
                .getItems());
  }

  /** Retries during an outage. */
  @Override
  public Uni<List<PodTemplate>> apply(
      String namespace, Supplier<List<String>> manifests, Instant acceptedAt) {
    return retrying(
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

  Uni<Void> annotate(Pod pod, String key, String value) {
    var change = Map.of("metadata", Map.of("annotations", Map.of(key, value)));
    String patch = client.getKubernetesSerialization().asJson(change);
    return call(() -> client.resource(pod).patch(PatchContext.of(PatchType.JSON_MERGE), patch))
        .replaceWithVoid();
  }

  void close() {
    threads.shutdownNow();
    diagnosticThreads.shutdownNow();
    client.close();
  }

  private <T extends HasMetadata> Resource<T> named(Class<T> type, ResourceKey key) {
    return client.resources(type).inNamespace(key.namespace()).withName(key.name());
  }

  private <T extends HasMetadata> T removeFinalizer(
      ResourceKind<T> kind, T resource, Optional<Instant> keepUntil) {
    Map<String, Object> changes = new HashMap<>();
    keepUntil.ifPresent(
        time -> changes.put("annotations", Map.of(PodMetadata.KEEP_UNTIL, time.toString())));
    boolean isCustom = resource instanceof CustomResource;
    if (isCustom) {
      // A custom resource takes no strategic merge, so its whole list is replaced, unless it
      // changed.
      T current = requireNonNullElse(named(kind.type(), ResourceKey.of(resource)).get(), resource);
      changes.put("resourceVersion", current.getMetadata().getResourceVersion());
      changes.put(
          "finalizers",
          current.getFinalizers().stream()
              .filter(name -> !name.equals(PodMetadata.FINALIZER))
              .toList());
    } else {
      changes.put("$deleteFromPrimitiveList/finalizers", List.of(PodMetadata.FINALIZER));
    }
    var type = PatchContext.of(isCustom ? PatchType.JSON_MERGE : PatchType.STRATEGIC_MERGE);
    return client
        .resource(resource)
        .patch(type, client.getKubernetesSerialization().asJson(Map.of("metadata", changes)));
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
  private <T> Uni<T> forDiagnostics(Supplier<T> request) {
    return Uni.createFrom()
        .completionStage(() -> CompletableFuture.supplyAsync(request, diagnosticThreads))
        .emitOn(loop);
  }

  private <T> Uni<T> retrying(Supplier<T> request) {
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
