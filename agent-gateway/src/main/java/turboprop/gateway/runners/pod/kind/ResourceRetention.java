package turboprop.gateway.runners.pod.kind;

import flyteidl.core.TaskExecution.Phase;
import io.fabric8.kubernetes.api.model.HasMetadata;
import java.time.Duration;
import java.time.Instant;
import java.util.Optional;
import turboprop.gateway.pod.spec.PodMetadata;
import turboprop.runtime.config.Configuration;
import turboprop.runtime.config.Section;

/** How long the pod of an attempt that has ended is kept. */
public record ResourceRetention(Duration failed, Duration succeeded) {
  /** The longest that Flyte keeps a pod, unless its collection is off. */
  private static final int FLYTE_HOURS = 23;

  public static ResourceRetention read(Configuration configuration) {
    Optional<Boolean> deletes =
        configuration.section("plugins.k8s").bool("delete-resource-on-finalize");
    Optional<Duration> asInFlyte =
        configuration
            .section("propeller")
            .integer("max-ttl-hours")
            .or(() -> deletes.map(stated -> FLYTE_HOURS))
            .map(
                hours ->
                    hours > 0
                        ? Duration.ofHours(Math.min(hours, FLYTE_HOURS))
                        : Duration.ofDays(365))
            .map(time -> deletes.orElse(false) ? Duration.ZERO : time);
    Section own = configuration.section("turboprop.pods");
    return new ResourceRetention(
        own.duration("keepFailed", asInFlyte.orElse(Duration.ofHours(1))),
        own.duration("keepSucceeded", asInFlyte.orElse(Duration.ZERO)));
  }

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
