package turboprop.gateway.runners.pod.state;

import static turboprop.gateway.runners.pod.state.ContainerStates.text;

import io.fabric8.kubernetes.api.model.Pod;
import java.time.Duration;
import java.time.Instant;
import java.util.Comparator;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * When a pod is to be given up, unless its kubelet confirms first that it has stopped.
 *
 * @param meanwhile what the attempt waits for until then
 * @param cause why the pod was given up, once it is
 */
public record PodLoss(Instant at, String meanwhile, String cause) {
  /**
   * Empty if the pod has stopped, or if nothing is wrong with it.
   *
   * @param timeout how long a node may be away, or a pod may outlast its grace period
   */
  public static Optional<PodLoss> of(Pod pod, NodeHealth health, Duration timeout) {
    String node = text(pod.getSpec().getNodeName());
    if (node.isEmpty() || ContainerStates.haveStopped(pod)) {
      return Optional.empty();
    }
    return Stream.of(ofNode(pod, node, health, timeout), ofDeletion(pod, node, timeout))
        .flatMap(Optional::stream)
        .min(Comparator.comparing(PodLoss::at));
  }

  public boolean isDue(Instant now) {
    return !now.isBefore(at);
  }

  private static Optional<PodLoss> ofNode(
      Pod pod, String node, NodeHealth health, Duration timeout) {
    return switch (health.status()) {
      case PRESUMED_WELL -> Optional.empty();
      case DELETED -> Optional.of(atOnce("Node %s was deleted.".formatted(node)));
      case OUT_OF_SERVICE -> Optional.of(atOnce("Node %s is out of service.".formatted(node)));
      case NOT_READY, UNREACHABLE -> {
        String state =
            health.status() == NodeHealth.Status.NOT_READY ? "not been ready" : "been unreachable";
        String cause = "Node %s has %s since %s.".formatted(node, state, health.since());
        Instant at =
            ContainerStates.time(pod.getMetadata().getCreationTimestamp())
                .filter(health.since()::isBefore)
                .orElse(health.since())
                .plus(timeout);
        String wait = " Waiting until it returns, is deleted or is out of service, or until %s.";
        yield Optional.of(new PodLoss(at, cause + wait.formatted(at), cause));
      }
    };
  }

  private static Optional<PodLoss> ofDeletion(Pod pod, String node, Duration timeout) {
    if (Objects.equals(pod.getMetadata().getDeletionGracePeriodSeconds(), 0L)
        && !Objects.equals(pod.getSpec().getTerminationGracePeriodSeconds(), 0L)) {
      return Optional.of(atOnce("The pod was deleted by force, on node %s.".formatted(node)));
    }
    String wait =
        "Waiting for node %s to confirm that the pod has stopped. Its grace period lasts until %s, and the wait until %s.";
    String cause = "Node %s has not confirmed the end of the pod, whose grace period ended at %s.";
    return ContainerStates.time(pod.getMetadata().getDeletionTimestamp())
        .map(
            end ->
                new PodLoss(
                    end.plus(timeout),
                    wait.formatted(node, end, end.plus(timeout)),
                    cause.formatted(node, end)));
  }

  private static PodLoss atOnce(String cause) {
    return new PodLoss(Instant.EPOCH, "", cause);
  }
}
