package turboprop.gateway.runners.pod.state;

import static turboprop.gateway.runners.pod.state.ContainerStates.text;

import flyteidl.core.TaskExecution.Phase;
import io.fabric8.kubernetes.api.model.ContainerStatus;
import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.api.model.PodCondition;
import java.time.Duration;
import java.time.Instant;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import turboprop.gateway.core.task.TaskReports;
import turboprop.runtime.config.Configuration;
import turboprop.runtime.config.Section;

/**
 * Maps a pod's state to a verdict.
 *
 * @param graces how long a container may wait for each reason that can pass, but may never
 * @param pendingTimeout how long after its creation a pod's task must have started
 */
public record PodStates(Map<String, Duration> graces, Optional<Duration> pendingTimeout) {
  private static final String PULL_BACK_OFF = "ImagePullBackOff";
  private static final Set<String> STARTING =
      Set.of("", "ContainerCreating", "PodInitializing", "ErrImagePull");

  public static PodStates read(Configuration configuration) {
    Section k8s = configuration.section("plugins.k8s");
    Duration usual = Duration.ofMinutes(3);
    return new PodStates(
        Map.of(
            PULL_BACK_OFF,
            k8s.duration("image-pull-backoff-grace-period", usual),
            "CreateContainerError",
            k8s.duration("create-container-error-grace-period", usual),
            "CreateContainerConfigError",
            k8s.duration("create-container-config-error-grace-period", Duration.ZERO),
            "InvalidImageName",
            Duration.ZERO),
        k8s.duration("pod-pending-timeout").filter(timeout -> !timeout.isZero()));
  }

  public ResourceState judge(Pod pod, Instant now) {
    return PodEndings.of(pod).orElseGet(() -> withinPendingTimeout(pod, now, unfinished(pod, now)));
  }

  private ResourceState unfinished(Pod pod, Instant now) {
    List<ContainerStatus> waiting =
        ContainerStates.statuses(pod)
            .filter(status -> status.getState().getWaiting() != null)
            .toList();
    Optional<ContainerStatus> stuck =
        waiting.stream().filter(status -> !STARTING.contains(reason(status))).findFirst();
    if (stuck.isPresent()) {
      return stuck(pod, stuck.get(), now);
    }
    if (ContainerStates.primaryHasStarted(pod)) {
      return progress(Phase.RUNNING, "");
    }
    if (text(pod.getSpec().getNodeName()).isEmpty()) {
      return progress(
          Phase.QUEUED,
          ContainerStates.condition(pod, "PodScheduled", "False")
              .map(condition -> "Waiting for a node: " + text(condition.getMessage()))
              .orElse("Waiting for a node"));
    }
    return progress(
        Phase.INITIALIZING, waiting.stream().findFirst().map(PodStates::describe).orElse(""));
  }

  private ResourceState stuck(Pod pod, ContainerStatus container, Instant now) {
    String reason = reason(container);
    Optional<PodCondition> unready = ContainerStates.condition(pod, "Ready", "False");
    String code = unready.map(PodCondition::getReason).orElse("ContainersNotReady") + "|" + reason;
    Duration grace = graces.get(reason);
    if (grace == null) {
      return new ResourceState.Failed(
          TaskReports.retryableSystemFailure(code, describe(container)));
    }
    // A container has waited only since the init container before it ended.
    Instant since =
        Stream.concat(
                Stream.of(
                    unready.flatMap(
                        condition -> ContainerStates.time(condition.getLastTransitionTime())),
                    created(pod)),
                ContainerStates.exits(pod).stream().map(ContainerStates.Exit::at))
            .flatMap(Optional::stream)
            .max(Comparator.naturalOrder())
            .orElse(now);
    if (!grace.isZero() && now.isBefore(since.plus(grace))) {
      Phase phase = ContainerStates.primaryHasStarted(pod) ? Phase.RUNNING : Phase.INITIALIZING;
      return new ResourceState.Unfinished(
          TaskReports.progress(phase, describe(container)), Optional.of(since.plus(grace)));
    }
    return new ResourceState.Failed(
        reason.equals(PULL_BACK_OFF)
            ? TaskReports.retryableUserFailure(code, describe(container))
            : TaskReports.permanentUserFailure(code, describe(container)));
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

  private static String reason(ContainerStatus status) {
    return text(status.getState().getWaiting().getReason());
  }

  private static String describe(ContainerStatus status) {
    String message = text(status.getState().getWaiting().getMessage());
    return "Container %s is waiting (%s). %s"
        .formatted(status.getName(), reason(status), message)
        .strip();
  }
}
