package turboprop.gateway.runners.pod.state;

import static turboprop.gateway.runners.pod.state.ContainerStates.text;

import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.api.model.PodCondition;
import java.time.Duration;
import java.time.Instant;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import turboprop.gateway.core.task.TaskReports;
import turboprop.gateway.pod.spec.PodMetadata;
import turboprop.gateway.runners.pod.state.ContainerStates.Exit;
import turboprop.v1.AttemptReport;

/** Tells whether a pod's task has ended, and whose fault a bad end is. */
final class PodEndings {
  /** SIGKILL, as the container's own exit code and as flytekit's wrapper passes it on. */
  private static final Set<Integer> KILLED = Set.of(137, 247);

  /** SIGTERM, likewise. */
  private static final Set<Integer> TERMINATED = Set.of(143, 241);

  private static final Set<String> NODE_WENT_AWAY =
      Set.of("Shutdown", "Terminated", "NodeShutdown", "NodeAffinity");

  /** The kubelet's words for an eviction of a pod that outgrew its own limits. */
  private static final Pattern OVER_OWN_DISK_LIMIT =
      Pattern.compile(
          "local storage usage exceeds|exceeded its local ephemeral storage limit|Usage of EmptyDir volume");

  /** The container runtime's and the kubelet's words for a container whose end nobody saw. */
  private static final Set<String> UNSEEN_END = Set.of("Unknown", "ContainerStatusUnknown");

  /** The container runtime's words for a start that the container's own spec made fail. */
  private static final Pattern UNSTARTABLE =
      Pattern.compile(
          "exec: \"|exec format error|executable file|chdir to cwd|error mounting|OOM-killed"
              + "|argument list too long|invalid environment variable");

  /** How long the kubelet gets to give its reason, if it is ending the pod and if it is not. */
  private static final Duration FINAL_STATUS_TIMEOUT = Duration.ofSeconds(30);

  private static final Duration SIDECARS_TIMEOUT = Duration.ofSeconds(5);

  private PodEndings() {}

  /** The kubelet reports an exit code first, and an eviction or a shutdown with the final phase. */
  static Optional<ResourceState> of(Pod pod, Instant now) {
    Optional<ResourceState> end = asReported(pod);
    boolean failing =
        ContainerStates.condition(pod, "Ready", "False")
            .filter(ready -> "PodFailed".equals(ready.getReason()))
            .isPresent();
    boolean mayChange =
        !ContainerStates.isOver(pod)
            && !pod.isMarkedForDeletion()
            && end.filter(
                    state ->
                        state instanceof ResourceState.Crashed
                            || (failing && state instanceof ResourceState.Completed))
                .isPresent();
    if (!mayChange) {
      return end;
    }
    boolean ending = failing || ContainerStates.haveStopped(pod);
    Instant until = lastChange(pod).plus(ending ? FINAL_STATUS_TIMEOUT : SIDECARS_TIMEOUT);
    if (now.isBefore(until)) {
      return Optional.of(new ResourceState.Settling(end.orElseThrow(), until));
    }
    // A kubelet that falls silent just after a SIGTERM has been shut down.
    return ContainerStates.deciding(pod).stream()
        .filter(exit -> ending && TERMINATED.contains(exit.code()))
        .findFirst()
        .<ResourceState>map(exit -> new ResourceState.Failed(killed(exit)))
        .or(() -> end);
  }

  private static Instant lastChange(Pod pod) {
    return Stream.concat(
            ContainerStates.deciding(pod).stream().map(Exit::at),
            ContainerStates.status(pod).getConditions().stream()
                .map(PodCondition::getLastTransitionTime)
                .map(ContainerStates::time))
        .flatMap(Optional::stream)
        .max(Comparator.naturalOrder())
        .orElse(Instant.EPOCH);
  }

  private static Optional<ResourceState> asReported(Pod pod) {
    List<Exit> exits = ContainerStates.deciding(pod);
    Optional<Exit> crash = exits.stream().filter(exit -> exit.code() != 0).findFirst();
    boolean allExited =
        exits.stream().map(Exit::container).toList().containsAll(ContainerStates.awaited(pod));
    boolean ended = crash.isPresent() || allExited || ContainerStates.isOver(pod);
    Optional<Instant> deletion = ContainerStates.deletionAskedAt(pod);
    if (deletion.isPresent()
        && !(ended && exits.stream().allMatch(exit -> cameBefore(exit, deletion.get())))) {
      return Optional.of(new ResourceState.Failed(disruption(pod).orElseGet(() -> deleted(pod))));
    }
    if (!ended) {
      return Optional.empty();
    }
    Optional<ResourceState> failure =
        outOfMemory(exits)
            .or(() -> endedByKubelet(pod))
            .or(
                () ->
                    disruption(pod)
                        .filter(it -> crash.isPresent() || wasTerminatedByKubelet(pod, exits)))
            .or(
                () ->
                    crash.filter(exit -> UNSEEN_END.contains(exit.reason())).map(PodEndings::lost))
            .or(() -> crash.filter(PodEndings::isFailedStart).map(PodEndings::unstarted))
            .or(() -> crash.filter(exit -> KILLED.contains(exit.code())).map(PodEndings::killed))
            .map(ResourceState.Failed::new);
    boolean succeeded = allExited || "Succeeded".equals(ContainerStates.status(pod).getPhase());
    return failure
        .or(() -> crash.map(PodEndings::crashed))
        .or(
            () ->
                Optional.of(
                    succeeded
                        ? new ResourceState.Completed()
                        : new ResourceState.Failed(unexplained(pod))));
  }

  /**
   * Whether a container exited before its pod's deletion. Times are whole seconds, and an error in
   * the same second is blamed on the deletion. So is any exit by SIGTERM, because the kubelet's own
   * final delete request moves the deletion's timestamp past the exit.
   */
  private static boolean cameBefore(Exit exit, Instant deletion) {
    return exit.at()
        .filter(at -> !TERMINATED.contains(exit.code()))
        .map(at -> exit.code() == 0 ? !at.isAfter(deletion) : at.isBefore(deletion))
        .orElse(false);
  }

  private static Optional<AttemptReport> outOfMemory(List<Exit> exits) {
    return exits.stream()
        .filter(exit -> exit.reason().equals("OOMKilled"))
        .findFirst()
        .map(
            exit ->
                TaskReports.retryableUserFailure("OOMKilled", describe(exit, "ran out of memory")));
  }

  private static Optional<AttemptReport> endedByKubelet(Pod pod) {
    String reason = text(ContainerStates.status(pod).getReason());
    return reason.isEmpty()
        ? Optional.empty()
        : Optional.of(endedByKubelet(pod, reason, text(ContainerStates.status(pod).getMessage())));
  }

  static AttemptReport endedByKubelet(Pod pod, String reason, String explanation) {
    String message = "Pod %s was ended (%s). %s".formatted(name(pod), reason, explanation).strip();
    if (reason.equals("DeadlineExceeded") || OVER_OWN_DISK_LIMIT.matcher(message).find()) {
      return TaskReports.retryableUserFailure(reason, message);
    }
    return TaskReports.retryableSystemFailure(
        NODE_WENT_AWAY.contains(reason) ? "Interrupted" : reason, message);
  }

  /** After exit code 0 the kubelet may drop its reason for ending a pod, but not this condition. */
  private static boolean wasTerminatedByKubelet(Pod pod, List<Exit> exits) {
    return ContainerStates.condition(pod, "DisruptionTarget", "True")
        .filter(cause -> "TerminationByKubelet".equals(cause.getReason()))
        .map(cause -> ContainerStates.time(cause.getLastTransitionTime()).orElse(Instant.MIN))
        .filter(began -> exits.stream().anyMatch(exit -> !exit.at().orElse(began).isBefore(began)))
        .isPresent();
  }

  /** A drain, a preemption or the loss of the node. */
  private static Optional<AttemptReport> disruption(Pod pod) {
    return ContainerStates.condition(pod, "DisruptionTarget", "True")
        .map(
            cause ->
                TaskReports.retryableSystemFailure(
                    "EvictionByEvictionAPI".equals(cause.getReason()) ? "Evicted" : "Interrupted",
                    "Pod %s was ended (%s). %s"
                        .formatted(name(pod), text(cause.getReason()), text(cause.getMessage()))
                        .strip()));
  }

  private static AttemptReport deleted(Pod pod) {
    return TaskReports.retryableSystemFailure(
        "UnexpectedObjectDeletion",
        "Pod %s was deleted before its task ended".formatted(name(pod)));
  }

  private static AttemptReport killed(Exit exit) {
    return TaskReports.retryableSystemFailure("Interrupted", describe(exit, "was killed"));
  }

  private static AttemptReport lost(Exit exit) {
    return TaskReports.retryableSystemFailure(
        "Interrupted", describe(exit, "was lost when its node or container runtime restarted"));
  }

  /** A kubelet that stops, for one, cancels the starts that it has under way. */
  private static boolean isFailedStart(Exit exit) {
    return exit.reason().equals("StartError") && !UNSTARTABLE.matcher(exit.message()).find();
  }

  private static AttemptReport unstarted(Exit exit) {
    return TaskReports.retryableSystemFailure(
        "Interrupted",
        "The node could not start container %s: %s".formatted(exit.container(), exit.message()));
  }

  private static AttemptReport unexplained(Pod pod) {
    return disruption(pod)
        .orElse(
            TaskReports.retryableSystemFailure(
                "Interrupted",
                "Pod %s failed, and its status does not say why".formatted(name(pod))));
  }

  private static ResourceState crashed(Exit exit) {
    String message = describe(exit, "failed");
    return new ResourceState.Crashed(
        switch (exit.container()) {
          case PodMetadata.DOWNLOADER ->
              TaskReports.retryableSystemFailure("DownloadFailed", message);
          case PodMetadata.UPLOADER -> TaskReports.retryableSystemFailure("UploadFailed", message);
          default ->
              TaskReports.retryableUserFailure(
                  exit.reason().isEmpty() ? "Error" : exit.reason(), message);
        });
  }

  private static String describe(Exit exit, String what) {
    String lastWords = exit.message().isBlank() ? "" : " Its log ends:\n" + exit.message();
    return "Container %s %s, with exit code %d.%s"
        .formatted(exit.container(), what, exit.code(), lastWords);
  }

  private static String name(Pod pod) {
    return pod.getMetadata().getNamespace() + "/" + pod.getMetadata().getName();
  }
}
