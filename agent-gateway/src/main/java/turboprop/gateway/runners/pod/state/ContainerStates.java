package turboprop.gateway.runners.pod.state;

import static java.util.Objects.requireNonNullElse;

import io.fabric8.kubernetes.api.model.Container;
import io.fabric8.kubernetes.api.model.ContainerStateTerminated;
import io.fabric8.kubernetes.api.model.ContainerStatus;
import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.api.model.PodCondition;
import io.fabric8.kubernetes.api.model.PodStatus;
import java.time.Instant;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import turboprop.gateway.pod.spec.PodMetadata;

/** Reads the status of a pod, of which any part may be missing. */
public final class ContainerStates {
  /** A container that has exited for good. */
  public record Exit(
      String container, int code, String reason, String message, Optional<Instant> at) {}

  private ContainerStates() {}

  /**
   * Whether the kubelet has said that nothing in the pod runs, and nothing more will. A deletion
   * with no grace period proves nothing, since anyone can ask for one.
   */
  public static boolean haveStopped(Pod pod) {
    if (statuses(pod).anyMatch(ContainerStates::isRunning)) {
      return false;
    }
    if (text(pod.getSpec().getNodeName()).isEmpty() && pod.isMarkedForDeletion()) {
      return true;
    }
    // The garbage collector also fails pods, for nodes that it has not heard from.
    boolean collected =
        condition(pod, "DisruptionTarget", "True")
            .filter(cause -> "DeletionByPodGC".equals(cause.getReason()))
            .isPresent();
    Set<String> exited = exits(pod).stream().map(Exit::container).collect(Collectors.toSet());
    boolean initFailed =
        exits(pod).stream().anyMatch(exit -> exit.code() != 0 && isInit(pod, exit.container()));
    return (isOver(pod) && !collected)
        || initFailed
        || pod.getSpec().getContainers().stream()
            .map(Container::getName)
            .allMatch(exited::contains);
  }

  /**
   * When the containers that decide the result had exited. Kubernetes rounds that down to a second.
   */
  public static Optional<Instant> endedBy(Pod pod) {
    List<Exit> exits = deciding(pod);
    boolean decided =
        exits.stream().anyMatch(exit -> exit.code() != 0)
            || exits.stream().map(Exit::container).toList().containsAll(awaited(pod));
    if (!decided) {
      return Optional.empty();
    }
    return exits.stream()
        .flatMap(exit -> exit.at().stream())
        .filter(Instant.EPOCH::isBefore)
        .max(Comparator.naturalOrder())
        .map(exit -> exit.plusSeconds(1));
  }

  /** The container whose log best explains a failure. */
  public static String failedContainer(Pod pod) {
    return deciding(pod).stream()
        .filter(exit -> exit.code() != 0)
        .map(Exit::container)
        .findFirst()
        .orElseGet(() -> PodMetadata.primary(pod));
  }

  /** The exits that bear on the result, the primary container's first. */
  static List<Exit> deciding(Pod pod) {
    String primary = PodMetadata.primary(pod);
    return exits(pod).stream()
        .filter(exit -> awaited(pod).contains(exit.container()) || isInit(pod, exit.container()))
        .sorted(Comparator.comparing(exit -> !exit.container().equals(primary)))
        .toList();
  }

  /** The containers that must end before the task has ended. */
  static List<String> awaited(Pod pod) {
    if (PodMetadata.annotation(pod, PodMetadata.PRIMARY_DECIDES)
        .filter("true"::equals)
        .isPresent()) {
      return List.of(PodMetadata.primary(pod));
    }
    List<String> all = pod.getSpec().getContainers().stream().map(Container::getName).toList();
    List<String> own =
        List.of(PodMetadata.annotation(pod, PodMetadata.AWAITED).orElse("").split(","));
    if (all.containsAll(own)) {
      return own;
    }
    // Anything beside a raw container's uploader was added by a webhook, and may never end.
    return all.contains(PodMetadata.UPLOADER) ? List.of(PodMetadata.UPLOADER) : all;
  }

  static List<Exit> exits(Pod pod) {
    return statuses(pod)
        .filter(status -> status.getState().getTerminated() != null)
        .map(ContainerStates::exit)
        .filter(exit -> !isNativeSidecar(pod, exit.container()))
        .filter(
            exit ->
                exit.code() == 0 || isOver(pod) || "Never".equals(pod.getSpec().getRestartPolicy()))
        .toList();
  }

  static Optional<ContainerStatus> primary(Pod pod) {
    return statuses(pod)
        .filter(status -> PodMetadata.primary(pod).equals(status.getName()))
        .findFirst();
  }

  public static boolean primaryHasStarted(Pod pod) {
    return primary(pod)
        .filter(
            status ->
                isRunning(status)
                    || status.getState().getTerminated() != null
                    || requireNonNullElse(status.getRestartCount(), 0) > 0)
        .isPresent();
  }

  public static boolean primaryIsRunning(Pod pod) {
    return primary(pod).filter(ContainerStates::isRunning).isPresent();
  }

  /** The kubelet also reports an exit for a container that it never created. */
  public static boolean primaryHasLog(Pod pod) {
    return primaryHasStarted(pod)
        && primary(pod)
            .map(status -> status.getState().getTerminated())
            .filter(end -> "ContainerStatusUnknown".equals(end.getReason()))
            .isEmpty();
  }

  /** Whether the pod has a node, and none of its containers has got anywhere yet. */
  public static boolean isBeingSetUp(Pod pod) {
    return !text(pod.getSpec().getNodeName()).isEmpty()
        && !isOver(pod)
        && statuses(pod).allMatch(status -> status.getState().getWaiting() != null);
  }

  static Stream<ContainerStatus> statuses(Pod pod) {
    return Stream.concat(
            status(pod).getInitContainerStatuses().stream(),
            status(pod).getContainerStatuses().stream())
        .filter(status -> status.getState() != null);
  }

  static Optional<PodCondition> condition(Pod pod, String type, String value) {
    return status(pod).getConditions().stream()
        .filter(
            condition -> type.equals(condition.getType()) && value.equals(condition.getStatus()))
        .findFirst();
  }

  static PodStatus status(Pod pod) {
    return requireNonNullElse(pod.getStatus(), new PodStatus());
  }

  static boolean isOver(Pod pod) {
    return Set.of("Succeeded", "Failed").contains(text(status(pod).getPhase()));
  }

  /**
   * The deletion timestamp itself is the end of the grace period, and the kubelet's own final
   * delete request moves it. The time of an eviction or a preemption stays.
   */
  static Optional<Instant> deletionAskedAt(Pod pod) {
    long grace = requireNonNullElse(pod.getMetadata().getDeletionGracePeriodSeconds(), 0L);
    Optional<Instant> disrupted =
        condition(pod, "DisruptionTarget", "True").flatMap(it -> time(it.getLastTransitionTime()));
    return time(pod.getMetadata().getDeletionTimestamp())
        .map(end -> end.minusSeconds(grace))
        .map(asked -> disrupted.filter(asked::isAfter).orElse(asked));
  }

  static Optional<Instant> time(@Nullable String timestamp) {
    return Optional.ofNullable(timestamp).map(Instant::parse);
  }

  static String text(@Nullable String text) {
    return requireNonNullElse(text, "");
  }

  static boolean isRunning(ContainerStatus status) {
    return status.getState().getRunning() != null;
  }

  private static Exit exit(ContainerStatus status) {
    ContainerStateTerminated end = status.getState().getTerminated();
    return new Exit(
        status.getName(),
        requireNonNullElse(end.getExitCode(), 0),
        text(end.getReason()),
        text(end.getMessage()),
        time(end.getFinishedAt()));
  }

  static boolean isInit(Pod pod, String name) {
    return pod.getSpec().getInitContainers().stream().anyMatch(init -> name.equals(init.getName()));
  }

  static boolean isNativeSidecar(Pod pod, String name) {
    return pod.getSpec().getInitContainers().stream()
        .anyMatch(init -> name.equals(init.getName()) && "Always".equals(init.getRestartPolicy()));
  }
}
