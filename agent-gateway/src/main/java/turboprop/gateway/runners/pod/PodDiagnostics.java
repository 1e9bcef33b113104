package turboprop.gateway.runners.pod;

import static java.util.Objects.requireNonNullElse;

import flyteidl.core.TaskLog;
import io.fabric8.kubernetes.api.model.Event;
import io.fabric8.kubernetes.api.model.Pod;
import io.smallrye.mutiny.Uni;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import turboprop.gateway.core.task.Attempt;
import turboprop.gateway.runners.pod.state.ContainerStates;
import turboprop.v1.AttemptReport;

/**
 * Saves the log tail and events of a pod that failed or was stopped, since the log goes with the
 * pod and events expire. It runs on the loop.
 */
final class PodDiagnostics {
  private static final Duration TIMEOUT = Duration.ofSeconds(10);
  private static final int MOST_EVENTS = 100;

  private final PodContext context;
  private final Attempt attempt;
  private @Nullable CompletableFuture<String> gathered;

  PodDiagnostics(PodContext context, Attempt attempt) {
    this.context = context;
    this.attempt = attempt;
  }

  /** Begins to read, unless it has begun. What cannot be had is left out. */
  void gather(Pod pod) {
    if (gathered != null) {
      return;
    }
    ResourceKey key = ResourceKey.of(pod);
    String container = ContainerStates.failedContainer(pod);
    gathered =
        Uni.combine()
            .all()
            .unis(
                orReason(context.api().events(pod).map(PodDiagnostics::lines)),
                orReason(context.api().logTail(key, container)))
            .with(
                (events, log) ->
                    "Pod %s\n\nEvents:\n%s\n\nEnd of the log of container %s:\n%s"
                        .formatted(key, events, container, log))
            .subscribeAsCompletionStage();
  }

  /** Saves what was gathered, if anything, and adds a link to it. This changes no result. */
  Uni<AttemptReport> attachTo(AttemptReport report) {
    if (gathered == null) {
      return Uni.createFrom().item(report);
    }
    return Uni.createFrom()
        .completionStage(gathered)
        .chain(text -> context.files().savePodDiagnostics(attempt, text))
        .map(
            uri ->
                report.toBuilder()
                    .addLogs(TaskLog.newBuilder().setName("Saved log and events").setUri(uri))
                    .build())
        .onFailure()
        .recoverWithItem(report);
  }

  private static Uni<String> orReason(Uni<String> text) {
    return text.ifNoItem()
        .after(TIMEOUT)
        .recoverWithItem("(not available in time)")
        .onFailure()
        .recoverWithItem(cause -> "(not available: " + ApiServer.message(cause) + ")");
  }

  private static String lines(List<Event> events) {
    return events.stream()
        .map(
            event ->
                "%s %s %s: %s"
                    .formatted(time(event), event.getType(), event.getReason(), event.getMessage()))
        .sorted()
        .skip(Math.max(0, events.size() - MOST_EVENTS))
        .collect(Collectors.joining("\n"));
  }

  static String time(Event event) {
    return requireNonNullElse(event.getLastTimestamp(), event.getMetadata().getCreationTimestamp());
  }
}
