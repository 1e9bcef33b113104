package turboprop.gateway.runners.pod;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import com.google.protobuf.ByteString;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.smallrye.mutiny.Uni;
import java.time.InstantSource;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import turboprop.gateway.core.runner.AttemptRun;
import turboprop.gateway.core.runner.AttemptWait;
import turboprop.gateway.core.runner.ContainerRunner;
import turboprop.gateway.core.runner.Reservation;
import turboprop.gateway.core.runner.RunObserver;
import turboprop.gateway.core.runner.RunnerLoop;
import turboprop.gateway.core.runner.TaskPlugin;
import turboprop.gateway.core.task.Attempt;
import turboprop.gateway.core.task.TaskFiles;
import turboprop.gateway.pod.spec.PodFactory;
import turboprop.gateway.pod.spec.PodMetadata;
import turboprop.gateway.runners.pod.kind.PodKind;
import turboprop.gateway.runners.pod.kind.ResourceKind;
import turboprop.gateway.runners.pod.namespace.NamespaceTemplates;
import turboprop.gateway.runners.pod.namespace.Namespaces;
import turboprop.state.v1.Placement;
import turboprop.v1.SlotUsage;

/**
 * Runs each attempt as a Kubernetes resource, which outlives the gateway. The resource's name
 * derives from the attempt, so the attempt cannot start twice.
 */
public final class PodRunner implements ContainerRunner {
  private final PodContext context;
  private final List<ResourceKind<?>> kinds;
  private final Map<String, ResourceController<?>> byPlugin = new HashMap<>();

  /** Connects in the background. Attempts wait until the API server has answered. */
  public PodRunner(
      PodSettings settings, String cluster, String storeRoot, TaskFiles files, LiveAttempts live) {
    settings.templates().ifPresent(NamespaceTemplates::files); // A wrong path stops the start.
    kinds = List.of(new PodKind(settings.states()));
    KubernetesClient client = ApiServer.connect(settings.kubeconfig());
    InstantSource clock = InstantSource.system();
    var loop = new RunnerLoop("pod-runner");
    var api = new ApiServer(client, loop);
    String installation =
        UUID.nameUUIDFromBytes((storeRoot + settings.installation()).getBytes(UTF_8)).toString();
    Map<String, String> ownership =
        Map.of(PodMetadata.CLUSTER, cluster, PodMetadata.INSTALLATION, installation);
    var cache = new ClusterCache(client, settings.onlyNamespace(), ownership, loop);
    var preparer =
        new PodPreparer(
            settings,
            ownership,
            settings.onlyNamespace().orElse(requireNonNullElse(client.getNamespace(), "default")),
            new Namespaces(settings.templates(), api, clock),
            api,
            cache,
            files);
    var capacity =
        new PodCapacity(
            settings.slots(),
            settings.creationRate(),
            settings.creationBurst(),
            loop::after,
            clock);
    var quotas = new QuotaQueues(loop::after);
    var nodes = new NodeCache(api, cache, loop);
    var warnings = new PodWarnings(api, loop);
    var logLoop = new RunnerLoop("pod-logs");
    context =
        new PodContext(
            settings,
            loop,
            api,
            cache,
            nodes,
            warnings,
            logLoop,
            api.logs(logLoop),
            preparer,
            capacity,
            quotas,
            files,
            clock);
    cache.start(quotas::quotaChanged);
    nodes.start();
    for (ResourceKind<?> kind : kinds) {
      byPlugin.put(kind.plugin().id(), new ResourceController<>(context, kind, live));
    }
  }

  @Override
  public String name() {
    return "pod";
  }

  @Override
  public List<TaskPlugin> plugins() {
    return kinds.stream().map(ResourceKind::plugin).toList();
  }

  @Override
  public Uni<Reservation> reserve(Attempt attempt, Placement placement, AttemptWait wait) {
    String namespace = PodMetadata.namespace(attempt);
    if (!namespace.matches("[a-z0-9]([a-z0-9-]{0,61}[a-z0-9])?")) {
      return refuse(attempt, "'%s' cannot be a namespace's name".formatted(namespace));
    }
    if (!context.settings().onlyNamespace().orElse(namespace).equals(namespace)) {
      return refuse(
          attempt,
          "its namespace, %s, is not the one in propeller.limit-namespace".formatted(namespace));
    }
    Placement claimed = placement.toBuilder().setClaims(true).build();
    return controller(placement)
        .synced(wait::because)
        .chain(() -> context.capacity().reserve(attempt, wait))
        .map(slot -> new Reservation(claimed, slot));
  }

  @Override
  public AttemptRun start(Attempt attempt, Reservation reservation, RunObserver observer) {
    return controller(reservation.placement()).start(attempt, reservation.slot(), observer);
  }

  @Override
  public AttemptRun find(
      Attempt attempt, Placement placement, Optional<ByteString> handle, RunObserver observer) {
    return controller(placement).find(attempt, handle, observer);
  }

  @Override
  public SlotUsage usage() {
    return context.capacity().usage();
  }

  @Override
  public void close() {
    context.cache().close();
    context.loop().close();
    context.logLoop().close();
    context.api().close();
  }

  private ResourceController<?> controller(Placement placement) {
    String plugin = placement.getPlugin();
    return requireNonNull(byPlugin.get(plugin), () -> "No resource kind runs plugin " + plugin);
  }

  private static Uni<Reservation> refuse(Attempt attempt, String cause) {
    return Uni.createFrom().failure(PodFactory.unbuildable(attempt, cause));
  }
}
