package turboprop.gateway.runners.pod;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import com.google.protobuf.ByteString;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.micrometer.core.instrument.MeterRegistry;
import io.smallrye.mutiny.Uni;
import io.vertx.core.Vertx;
import java.time.InstantSource;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import java.util.function.Function;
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
import turboprop.gateway.runners.pod.warm.WarmContext;
import turboprop.gateway.runners.pod.warm.WarmPods;
import turboprop.gateway.runners.pod.warm.worker.WorkerProgram;
import turboprop.state.v1.Placement;
import turboprop.v1.InstanceStatus;
import turboprop.v1.SlotUsage;

/**
 * Runs each attempt as a Kubernetes resource, which outlives the gateway. The resource's name
 * derives from the attempt, so the attempt cannot start twice.
 */
public final class PodRunner implements ContainerRunner {
  private final PodContext context;
  private final WarmPods warm;
  private final List<ResourceKind<?>> kinds;
  private final Map<String, ResourceController<?>> byPlugin = new HashMap<>();

  /** Connects in the background. Attempts wait until the API server has answered. */
  public PodRunner(
      PodSettings settings,
      String cluster,
      String storeRoot,
      TaskFiles files,
      LiveAttempts live,
      Vertx vertx,
      MeterRegistry meters) {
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
    var workers = new WarmCluster(context, live, cluster, installation);
    var program = WorkerProgram.of(storeRoot, settings.warm().pools().concurrency());
    warm =
        new WarmPods(
            new WarmContext(settings.warm(), workers, program, loop, vertx, files, clock), meters);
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
    Function<Placement, Uni<Reservation>> ownPod =
        own -> context.capacity().reserve(attempt, wait).map(slot -> new Reservation(own, slot));
    boolean isWarm =
        placement.getPlugin().equals(TaskPlugin.CONTAINER.id()) && warm.isWanted(attempt);
    return controller(placement)
        .synced(wait::because)
        .chain(() -> isWarm ? warm.reserve(attempt, claimed, wait, ownPod) : ownPod.apply(claimed));
  }

  @Override
  public AttemptRun start(Attempt attempt, Reservation reservation, RunObserver observer) {
    Placement placement = reservation.placement();
    return placement.hasWorker()
        ? warm.start(attempt, reservation, observer)
        : controller(placement)
            .start(attempt, reservation.slot(), NotingObserver.of(placement, observer));
  }

  @Override
  public AttemptRun find(
      Attempt attempt, Placement placement, Optional<ByteString> handle, RunObserver observer) {
    return placement.hasWorker()
        ? warm.find(attempt, placement.getWorker(), observer)
        : controller(placement).find(attempt, handle, NotingObserver.of(placement, observer));
  }

  @Override
  public void describe(InstanceStatus.Builder heartbeat) {
    ContainerRunner.super.describe(heartbeat);
    heartbeat.addAllWarmPools(warm.describe());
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
