package turboprop.gateway.runners.pod.warm;

import io.fabric8.kubernetes.api.model.Pod;
import java.time.Instant;
import java.util.Optional;
import turboprop.gateway.runners.pod.state.ContainerStates;
import turboprop.gateway.runners.pod.state.PodLoss;
import turboprop.v1.AttemptReport;

/**
 * What Kubernetes says about a warm pod.
 *
 * @param pod empty until it has been created or found
 * @param reason what a pod that is starting waits for
 * @param failure how an attempt in it fails, if the pod is ending or cannot start
 * @param stopped nothing runs in it, and nothing more will
 * @param outlook when it will be given up, if its node is away or it is being deleted
 * @param doubt why it has been given up, although it may still run
 * @param quotaWantedUntil until when another replica asks for room in the namespace's quota
 */
public record WorkerStatus(
    Optional<Pod> pod,
    Queue queue,
    String reason,
    Optional<AttemptReport> failure,
    boolean stopped,
    Optional<PodLoss> outlook,
    Optional<String> doubt,
    Optional<Instant> quotaWantedUntil) {

  /** Where a pod waits that does not exist yet. */
  public enum Queue {
    NONE,
    SLOT,
    QUOTA
  }

  /** The pod's IP address, once its container has started. */
  Optional<String> address() {
    return pod.filter(ContainerStates::primaryHasStarted).map(it -> it.getStatus().getPodIP());
  }
}
