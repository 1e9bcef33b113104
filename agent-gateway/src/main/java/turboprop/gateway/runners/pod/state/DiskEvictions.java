package turboprop.gateway.runners.pod.state;

import static turboprop.gateway.runners.pod.state.ContainerStates.text;

import io.fabric8.kubernetes.api.model.Container;
import io.fabric8.kubernetes.api.model.Event;
import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.api.model.Volume;
import java.time.Instant;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Stream;
import turboprop.v1.AttemptReport;

/**
 * A pod that is evicted for outgrowing its own disk limit, and answers SIGTERM with exit code 0,
 * can end with the status of one that has succeeded. Only an event then tells them apart.
 */
public final class DiskEvictions {
  private static final String EVICTED = "Evicted";

  private DiskEvictions() {}

  public static boolean canHappenTo(Pod pod) {
    return Stream.concat(
                pod.getSpec().getInitContainers().stream(), pod.getSpec().getContainers().stream())
            .map(Container::getResources)
            .filter(Objects::nonNull)
            .anyMatch(resources -> resources.getLimits().containsKey("ephemeral-storage"))
        || pod.getSpec().getVolumes().stream()
            .map(Volume::getEmptyDir)
            .filter(Objects::nonNull)
            .anyMatch(folder -> folder.getSizeLimit() != null);
  }

  /** The failure of a pod that was evicted before its task had ended. */
  public static Optional<AttemptReport> among(List<Event> events, Pod pod) {
    Instant end = ContainerStates.endedBy(pod).orElse(Instant.MAX);
    return events.stream()
        .filter(event -> EVICTED.equals(event.getReason()))
        .filter(
            event ->
                ContainerStates.time(event.getFirstTimestamp()).orElse(Instant.MIN).isBefore(end))
        .findFirst()
        .map(event -> PodEndings.endedByKubelet(pod, EVICTED, text(event.getMessage())));
  }
}
