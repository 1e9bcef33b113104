package turboprop.gateway.runners.pod.state;

import static turboprop.gateway.runners.pod.state.ContainerStates.text;

import flyteidl.core.TaskExecution.Phase;
import io.fabric8.kubernetes.api.model.ContainerStatus;
import io.fabric8.kubernetes.api.model.Event;
import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.api.model.PodCondition;
import java.time.Duration;
import java.time.Instant;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import turboprop.gateway.core.task.TaskReports;
import turboprop.gateway.pod.spec.PodMetadata;
import turboprop.gateway.runners.pod.state.PodObstacle.Kind;
import turboprop.runtime.config.Configuration;
import turboprop.runtime.config.Section;

/** Maps a pod's state to a verdict. */
public final class PodStates {
  private static final Duration USUAL_GRACE = Duration.ofMinutes(3);

  /** How long each kind of obstacle may last. Any other fails the attempt at once. */
  private final Map<Kind, Duration> graces;

  /** How long after its creation a pod's task must have started. */
  private final Optional<Duration> pendingTimeout;

  private PodStates(Map<Kind, Duration> graces, Optional<Duration> pendingTimeout) {
    this.graces = graces;
    this.pendingTimeout = pendingTimeout;
  }

  public static PodStates read(Configuration configuration) {
    Section k8s = configuration.section("plugins.k8s");
    Duration creation = k8s.duration("create-container-error-grace-period", USUAL_GRACE);
    Duration config = k8s.duration("create-container-config-error-grace-period", Duration.ZERO);
    Duration secret =
        configuration.section("turboprop.pods").duration("secretTimeout", Duration.ofMinutes(1));
    return new PodStates(
        Map.of(
            Kind.IMAGE_PULL, k8s.duration("image-pull-backoff-grace-period", USUAL_GRACE),
            Kind.CREATION, creation,
            Kind.CRASHING_SIDECAR, creation,
            Kind.SLOW_KUBELET, creation,
            Kind.CONFIGURATION, config,
            Kind.MISSING_SECRET, secret.compareTo(config) > 0 ? secret : config),
        k8s.duration("pod-pending-timeout").filter(timeout -> !timeout.isZero()));
  }

  public ResourceState judge(Pod pod, Instant now) {
    return judge(pod, PodObservations.NONE, now);
  }

  public ResourceState judge(Pod pod, PodObservations seen, Instant now) {
    return PodEndings.of(pod, now)
        .orElseGet(() -> withinPendingTimeout(pod, now, unfinished(pod, seen, now)));
  }

  private ResourceState unfinished(Pod pod, PodObservations seen, Instant now) {
    Optional<Event> warning = seen.warning();
    Optional<PodObstacle> obstacle =
        ContainerStates.statuses(pod)
            .filter(container -> decides(pod, container.getName()))
            .flatMap(container -> PodObstacle.of(pod, container).stream())
            .findFirst()
            .or(() -> warning.flatMap(event -> PodObstacle.of(pod, event)));
    if (obstacle.isPresent()) {
      return stuck(pod, obstacle.get(), seen, now);
    }
    if (ContainerStates.primaryHasStarted(pod)) {
      return progress(Phase.RUNNING, whileRunning(pod));
    }
    if (text(pod.getSpec().getNodeName()).isEmpty()) {
      return progress(
          Phase.QUEUED,
          ContainerStates.condition(pod, "PodScheduled", "False")
              .map(condition -> "Waiting for a node: " + text(condition.getMessage()))
              .orElse("Waiting for a node"));
    }
    return progress(Phase.INITIALIZING, whileStarting(pod, warning));
  }

  /** Init containers can keep a task from starting. Once it has started, only its own count. */
  private static boolean decides(Pod pod, String container) {
    return container.equals(PodMetadata.primary(pod))
        || ContainerStates.awaited(pod).contains(container)
        || (ContainerStates.isInit(pod, container) && !ContainerStates.primaryHasStarted(pod));
  }

  private static String whileStarting(Pod pod, Optional<Event> warning) {
    Optional<ContainerStatus> init =
        ContainerStates.statuses(pod)
            .filter(ContainerStates::isRunning)
            .filter(container -> ContainerStates.isInit(pod, container.getName()))
            .filter(
                container ->
                    !Boolean.TRUE.equals(container.getStarted())
                        || !ContainerStates.isNativeSidecar(pod, container.getName()))
            .reduce((earlier, later) -> later);
    Optional<ContainerStatus> waiting =
        ContainerStates.statuses(pod)
            .filter(container -> container.getState().getWaiting() != null)
            .findFirst();
    return init.map(container -> "Waiting for the init container " + container.getName())
        .or(() -> warning.map(PodStates::describe))
        .or(() -> waiting.map(PodObstacle::describeWait))
        .orElse("");
  }

  private static String describe(Event warning) {
    return "The pod is waiting (%s). %s".formatted(warning.getReason(), warning.getMessage());
  }

  private static String whileRunning(Pod pod) {
    List<String> exited =
        ContainerStates.exits(pod).stream().map(ContainerStates.Exit::container).toList();
    List<String> left =
        ContainerStates.awaited(pod).stream().filter(name -> !exited.contains(name)).toList();
    if (exited.contains(PodMetadata.primary(pod)) && !left.contains(PodMetadata.UPLOADER)) {
      return "The primary container has ended. Waiting for the pod's other containers to exit: "
          + String.join(", ", left);
    }
    return ContainerStates.statuses(pod)
        .flatMap(container -> PodObstacle.of(pod, container).stream())
        .findFirst()
        .map(PodObstacle::message)
        .orElse("");
  }

  private ResourceState stuck(Pod pod, PodObstacle obstacle, PodObservations seen, Instant now) {
    Optional<PodCondition> unready = ContainerStates.condition(pod, "Ready", "False");
    // The time before an obstacle appeared, as for an image or an init container, does not count.
    Instant since =
        Stream.concat(
                Stream.of(
                    unready.flatMap(
                        condition -> ContainerStates.time(condition.getLastTransitionTime())),
                    created(pod),
                    seen.firstSeen(obstacle)),
                ContainerStates.exits(pod).stream().map(ContainerStates.Exit::at))
            .flatMap(Optional::stream)
            .max(Comparator.naturalOrder())
            .orElse(now);
    Duration grace = graces.getOrDefault(obstacle.kind(), Duration.ZERO);
    Instant deadline = since.plus(grace);
    if (!grace.isZero() && obstacle.lastSeen().orElse(now).isBefore(deadline)) {
      Phase phase = ContainerStates.primaryHasStarted(pod) ? Phase.RUNNING : Phase.INITIALIZING;
      return new ResourceState.Unfinished(
          TaskReports.progress(phase, obstacle.message()),
          Optional.of(deadline).filter(now::isBefore));
    }
    String prefix = unready.map(PodCondition::getReason).orElse("ContainersNotReady");
    return new ResourceState.Failed(obstacle.failure(prefix + "|" + obstacle.reason()));
  }

  private ResourceState withinPendingTimeout(Pod pod, Instant now, ResourceState verdict) {
    Optional<Instant> deadline =
        pendingTimeout.flatMap(timeout -> created(pod).map(at -> at.plus(timeout)));
    if (!(verdict instanceof ResourceState.Unfinished unfinished)
        || deadline.isEmpty()
        || ContainerStates.primaryHasStarted(pod)) {
      return verdict;
    }
    if (now.isBefore(deadline.get())) {
      return new ResourceState.Unfinished(
          unfinished.progress(),
          unfinished.reviewAt().filter(deadline.get()::isAfter).or(() -> deadline));
    }
    return new ResourceState.Failed(
        TaskReports.retryableSystemFailure(
            "PodPendingTimeout",
            ("The pod did not start within plugins.k8s.pod-pending-timeout. "
                    + unfinished.progress().getReason())
                .strip()));
  }

  private static ResourceState progress(Phase phase, String reason) {
    return new ResourceState.Unfinished(TaskReports.progress(phase, reason), Optional.empty());
  }

  private static Optional<Instant> created(Pod pod) {
    return ContainerStates.time(pod.getMetadata().getCreationTimestamp());
  }
}
