package turboprop.gateway.runners.pod.kind;

import flyteidl.core.TaskExecution.Phase;
import io.fabric8.kubernetes.api.model.Pod;
import java.time.Duration;
import java.time.Instant;
import java.util.Optional;
import turboprop.gateway.pod.spec.PodMetadata;
import turboprop.gateway.runners.pod.state.ContainerStates;

/** How long the pod of an attempt that has ended is kept. */
public record ResourceRetention(Duration failed, Duration succeeded) {
  /** Empty if the pod is to go now. One that could still run is never kept. */
  public Optional<Instant> keepUntil(Pod pod, Phase end, Instant now) {
    Duration time =
        end == Phase.SUCCEEDED ? succeeded : end == Phase.FAILED ? failed : Duration.ZERO;
    boolean keep =
        !time.isZero()
            && ContainerStates.haveStopped(pod)
            && ContainerStates.deletionAskedAt(pod).isEmpty();
    return keep ? Optional.of(now.plus(time)) : Optional.empty();
  }

  /**
   * Whether the gateway has finished with the pod, and is only keeping it for people to look at.
   */
  public static boolean isKept(Pod pod, Instant now) {
    return PodMetadata.time(pod, PodMetadata.KEEP_UNTIL).filter(now::isBefore).isPresent();
  }
}
