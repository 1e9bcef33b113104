package turboprop.gateway.runners.pod.kind;

import flyteidl.core.TaskExecution.Phase;
import io.fabric8.kubernetes.api.model.HasMetadata;
import java.time.Duration;
import java.time.Instant;
import java.util.Optional;
import turboprop.gateway.pod.spec.PodMetadata;

/** How long the pod of an attempt that has ended is kept. */
public record ResourceRetention(Duration failed, Duration succeeded) {
  /** Empty if the pod is to go now. One that could still run is never kept. */
  public <T extends HasMetadata> Optional<Instant> keepUntil(
      ResourceKind<T> kind, T resource, Phase end, Instant now) {
    Duration time =
        end == Phase.SUCCEEDED ? succeeded : end == Phase.FAILED ? failed : Duration.ZERO;
    boolean keep = !time.isZero() && kind.hasStopped(resource) && !resource.isMarkedForDeletion();
    return keep ? Optional.of(now.plus(time)) : Optional.empty();
  }

  /**
   * Whether the gateway has finished with the pod, and is only keeping it for people to look at.
   */
  public static boolean isKept(HasMetadata resource, Instant now) {
    return PodMetadata.time(resource, PodMetadata.KEEP_UNTIL).filter(now::isBefore).isPresent();
  }
}
