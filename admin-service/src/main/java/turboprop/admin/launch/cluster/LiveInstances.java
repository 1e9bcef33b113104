package turboprop.admin.launch.cluster;

import java.time.Duration;
import java.time.Instant;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import turboprop.v1.InstanceStatus;
import turboprop.workflow.Times;

/** The latest heartbeat of every live instance. Safe for any thread. */
final class LiveInstances {
  /** An instance counts as dead once this many of its intervals have passed in silence. */
  private static final int INTERVALS_OF_SILENCE = 4;

  private final Map<String, LastHeartbeat> beats = new TreeMap<>();
  private final Map<String, Instant> lastHeard = new HashMap<>();

  private record LastHeartbeat(InstanceStatus status, Instant expiresAt) {}

  /** Returns whether an instance that was not known to be alive now is. */
  synchronized boolean hear(InstanceStatus status, Instant heardAt) {
    beats.values().removeIf(beat -> !beat.expiresAt().isAfter(heardAt));
    lastHeard.put(status.getCluster(), heardAt);
    String instance =
        status.getCluster() + "/" + status.getServiceValue() + "/" + status.getInstance();
    if (status.getLeaving()) {
      beats.remove(instance);
      return false;
    }
    Duration timeout = Times.duration(status.getInterval()).multipliedBy(INTERVALS_OF_SILENCE);
    return beats.put(instance, new LastHeartbeat(status, heardAt.plus(timeout))) == null;
  }

  synchronized List<InstanceStatus> alive(InstanceStatus.Service service, Instant now) {
    return beats.values().stream()
        .filter(beat -> beat.status().getService() == service && beat.expiresAt().isAfter(now))
        .map(LastHeartbeat::status)
        .toList();
  }

  synchronized Optional<Instant> lastHeard(String cluster) {
    return Optional.ofNullable(lastHeard.get(cluster));
  }

  /** What the cluster lacks, if it is down. */
  Optional<String> outage(String cluster, Instant now) {
    String missing =
        Stream.of(InstanceStatus.Service.PROPELLER, InstanceStatus.Service.GATEWAY)
            .filter(
                service ->
                    alive(service, now).stream()
                        .noneMatch(status -> status.getCluster().equals(cluster)))
            .map(service -> service == InstanceStatus.Service.PROPELLER ? "propeller" : "gateway")
            .collect(Collectors.joining(" or "));
    return missing.isEmpty() ? Optional.empty() : Optional.of("has no live " + missing);
  }
}
