package turboprop.gateway.runners.pod.state;

import io.fabric8.kubernetes.api.model.Node;
import io.fabric8.kubernetes.api.model.NodeCondition;
import java.time.Instant;
import java.util.Optional;

/**
 * Whether a Kubernetes node can still report on its pods.
 *
 * @param since when a node that is not ready or unreachable became so
 */
public record NodeHealth(Status status, Instant since) {
  public enum Status {
    /** It is ready, or the gateway may not read nodes. */
    PRESUMED_WELL,
    NOT_READY,
    UNREACHABLE,
    OUT_OF_SERVICE,
    DELETED
  }

  public static final NodeHealth PRESUMED_WELL =
      new NodeHealth(Status.PRESUMED_WELL, Instant.EPOCH);
  public static final NodeHealth DELETED = new NodeHealth(Status.DELETED, Instant.EPOCH);
  private static final String OUT_OF_SERVICE_TAINT = "node.kubernetes.io/out-of-service";

  public static NodeHealth of(Node node) {
    Optional<NodeCondition> unready =
        Optional.ofNullable(node.getStatus()).stream()
            .flatMap(status -> status.getConditions().stream())
            .filter(it -> "Ready".equals(it.getType()) && !"True".equals(it.getStatus()))
            .findFirst();
    Optional<Instant> since =
        unready.flatMap(it -> ContainerStates.time(it.getLastTransitionTime()));
    if (since.isEmpty()) {
      return PRESUMED_WELL;
    }
    if (node.getSpec() != null
        && node.getSpec().getTaints().stream()
            .anyMatch(taint -> OUT_OF_SERVICE_TAINT.equals(taint.getKey()))) {
      return new NodeHealth(Status.OUT_OF_SERVICE, since.get());
    }
    boolean answers = "False".equals(unready.orElseThrow().getStatus());
    return new NodeHealth(answers ? Status.NOT_READY : Status.UNREACHABLE, since.get());
  }
}
