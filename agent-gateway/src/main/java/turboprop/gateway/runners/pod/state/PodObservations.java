package turboprop.gateway.runners.pod.state;

import io.fabric8.kubernetes.api.model.Event;
import io.fabric8.kubernetes.api.model.Pod;
import java.time.Instant;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;

/** What a gateway has learnt while watching a pod, and the pod's current status does not say. */
public final class PodObservations {
  public static final PodObservations NONE = new PodObservations(Optional.empty(), Map.of());

  private record Key(String container, PodObstacle.Kind kind) {}

  private final Optional<Event> warning;

  /** An entry outlasts its obstacle, which vanishes for a moment whenever the kubelet retries. */
  private final Map<Key, Instant> firstSeen;

  private PodObservations(Optional<Event> warning, Map<Key, Instant> firstSeen) {
    this.warning = warning;
    this.firstSeen = firstSeen;
  }

  /** Notes when each obstacle appeared, since the status gives no time for a waiting container. */
  public PodObservations withState(Pod pod, Instant now) {
    Map<Key, Instant> seen = new HashMap<>(firstSeen);
    ContainerStates.statuses(pod)
        .flatMap(container -> PodObstacle.of(pod, container).stream())
        .forEach(obstacle -> seen.putIfAbsent(key(obstacle), now));
    return new PodObservations(warning, Map.copyOf(seen));
  }

  /**
   * @param latest the latest warning of a pod that {@linkplain ContainerStates#isBeingSetUp is
   *     being set up}. Only an event says that a volume or the network is missing
   */
  public PodObservations withWarning(Optional<Event> latest) {
    return new PodObservations(latest, firstSeen);
  }

  Optional<Event> warning() {
    return warning;
  }

  Optional<Instant> firstSeen(PodObstacle obstacle) {
    return Optional.ofNullable(firstSeen.get(key(obstacle)));
  }

  private static Key key(PodObstacle obstacle) {
    return new Key(obstacle.container(), obstacle.kind());
  }
}
