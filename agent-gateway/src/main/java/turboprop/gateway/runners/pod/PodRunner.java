package turboprop.gateway.runners.pod;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import com.google.protobuf.ByteString;
import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.smallrye.mutiny.Uni;
import java.time.InstantSource;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import java.util.function.Consumer;
import turboprop.gateway.core.runner.AttemptRun;
import turboprop.gateway.core.runner.AttemptWait;
import turboprop.gateway.core.runner.ContainerRunner;
import turboprop.gateway.core.runner.Reservation;
import turboprop.gateway.core.runner.RunObserver;
import turboprop.gateway.core.runner.RunnerLoop;
import turboprop.gateway.core.runner.Slot;
import turboprop.gateway.core.task.Attempt;
import turboprop.gateway.core.task.TaskFiles;
import turboprop.gateway.pod.spec.PodFactory;
import turboprop.gateway.pod.spec.PodMetadata;
import turboprop.gateway.runners.pod.namespace.NamespaceTemplates;
import turboprop.gateway.runners.pod.namespace.Namespaces;
import turboprop.state.v1.Placement;
import turboprop.v1.SlotUsage;

/** Runs each attempt as a pod, whose name is its claim. Pods outlive the gateway that made them. */
public final class PodRunner implements ContainerRunner {
  private final PodContext host;
  private final ClusterCache watches;

  /** Only the loop uses this. */
  private final Map<ResourceKey, ResourceRun> runs = new HashMap<>();

  /** Connects in the background. Attempts wait until the API server has answered. */
  public PodRunner(
      PodSettings settings, String cluster, String storeRoot, TaskFiles files, LiveAttempts live) {
    settings.templates().ifPresent(NamespaceTemplates::files); // A wrong path stops the start.
    KubernetesClient client = ApiServer.connect(settings.kubeconfig());
    InstantSource clock = InstantSource.system();
    var loop = new RunnerLoop("pod-runner");
    var api = new ApiServer(client, loop);
    String installation =
        UUID.nameUUIDFromBytes((storeRoot + settings.installation()).getBytes(UTF_8)).toString();
    Map<String, String> ownership =
        Map.of(PodMetadata.CLUSTER, cluster, PodMetadata.INSTALLATION, installation);
    watches = new ClusterCache(client, settings.onlyNamespace(), ownership, loop);
    var blueprints =
        new PodPreparer(
            settings,
            ownership,
            settings.onlyNamespace().orElse(requireNonNullElse(client.getNamespace(), "default")),
            new Namespaces(settings.templates(), api, clock),
            api,
            watches,
            files);
    var capacity =
        new PodCapacity(
            settings.slots(),
            settings.creationRate(),
            settings.creationBurst(),
            loop::after,
            clock);
    host =
        new PodContext(
            settings, loop, api, blueprints, capacity, new QuotaQueues(loop::after), files, clock);
    watches.start(new News());
    new ResourceSweeper(host, live, this::unwatched).sweepLater();
  }

  @Override
  public String name() {
    return POD;
  }

  @Override
  public Uni<Reservation> reserve(Attempt attempt, Placement placement, AttemptWait wait) {
    String namespace = PodMetadata.namespace(attempt);
    if (!namespace.matches("[a-z0-9]([a-z0-9-]{0,61}[a-z0-9])?")) {
      return refuse(attempt, "'%s' cannot be a namespace's name".formatted(namespace));
    }
    if (!host.settings().onlyNamespace().orElse(namespace).equals(namespace)) {
      return refuse(
          attempt,
          "its namespace, %s, is not the one in propeller.limit-namespace".formatted(namespace));
    }
    Placement claimed = placement.toBuilder().setClaims(true).build();
    return watches
        .synced(wait::because)
        .chain(() -> host.capacity().reserve(attempt, wait))
        .map(slot -> new Reservation(claimed, slot));
  }

  @Override
  public AttemptRun start(Attempt attempt, Reservation reservation, RunObserver observer) {
    return open(attempt, reservation.slot(), observer, ResourceRun::create);
  }

  @Override
  public AttemptRun find(
      Attempt attempt, Placement placement, Optional<ByteString> handle, RunObserver observer) {
    return open(
        attempt,
        host.capacity().occupy(attempt),
        observer,
        run ->
            watches
                .synced(reason -> {})
                .emitOn(host.loop())
                .subscribe()
                .with(synced -> run.adopt(watches.pod(run.key()), handle)));
  }

  @Override
  public SlotUsage usage() {
    return host.capacity().usage();
  }

  @Override
  public void close() {
    watches.close();
    host.loop().close();
    host.api().close();
  }

  private AttemptRun open(
      Attempt attempt, Slot slot, RunObserver observer, Consumer<ResourceRun> begin) {
    var run =
        new ResourceRun(host, attempt, slot, observer, closed -> runs.remove(closed.key(), closed));
    host.loop()
        .execute(
            () -> {
              runs.put(run.key(), run);
              begin.accept(run);
            });
    return run;
  }

  private List<Pod> unwatched() {
    return watches.pods().stream().filter(pod -> !runs.containsKey(ResourceKey.of(pod))).toList();
  }

  private static Uni<Reservation> refuse(Attempt attempt, String cause) {
    return Uni.createFrom().failure(PodFactory.unbuildable(attempt, cause));
  }

  private final class News implements ClusterCache.Listener {
    @Override
    public void podChanged(Pod pod) {
      Optional.ofNullable(runs.get(ResourceKey.of(pod))).ifPresent(run -> run.onChanged(pod));
    }

    @Override
    public void podRemoved(Pod pod) {
      Optional.ofNullable(runs.get(ResourceKey.of(pod))).ifPresent(run -> run.onRemoved(pod));
    }

    @Override
    public void quotaChanged(String namespace) {
      host.quotas().quotaChanged(namespace);
    }
  }
}
