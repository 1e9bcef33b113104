package turboprop.runtime.telemetry;

import com.google.protobuf.InvalidProtocolBufferException;
import com.google.protobuf.Timestamp;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import turboprop.runtime.machine.Records;
import turboprop.state.v1.Outgoing;
import turboprop.v1.AttemptReport;
import turboprop.v1.ExecutionEvent;
import turboprop.v1.ExecutionRef;
import turboprop.v1.NodeChanged;
import turboprop.v1.TaskStatus;
import turboprop.v1.Transition;
import turboprop.workflow.Protos;

/**
 * Finds the spans that a published record ends. It remembers only the start times of nodes and
 * waits. A node whose start it has not seen, as after a takeover, gets a zero-length span, so that
 * its child spans still have a parent. Not thread-safe.
 */
final class RecordSpans {
  private record Wait(Timestamp since, String reason) {}

  private final int capacity;
  private final Map<String, Timestamp> nodes = new LinkedHashMap<>();
  private final Map<String, Wait> waits = new LinkedHashMap<>();

  /** Remembers {@code capacity} start times of each kind, and drops the oldest first. */
  RecordSpans(int capacity) {
    this.capacity = capacity;
  }

  List<FinishedSpan> endedBy(Outgoing record) throws InvalidProtocolBufferException {
    return switch (record.getType()) {
      case "turboprop.execution.accepted" ->
          List.of(
              admission(
                  Protos.parse(ExecutionEvent.parser(), record.getValue()), record.getTime()));
      case "turboprop.transition.node_changed" ->
          node(Protos.parse(Transition.parser(), record.getValue()));
      case "turboprop.task_status" -> attempt(Protos.parse(TaskStatus.parser(), record.getValue()));
      default -> List.of();
    };
  }

  private static FinishedSpan admission(ExecutionEvent event, Timestamp admitted) {
    return new FinishedSpan("admin", event.getExecution(), "admission")
        .lasting(event.getAccepted().getSettings().getAcceptedAt(), admitted);
  }

  private List<FinishedSpan> node(Transition transition) {
    NodeChanged node = transition.getNodeChanged();
    if (node.getKind() == NodeChanged.Kind.START || node.getKind() == NodeChanged.Kind.END) {
      return List.of();
    }
    ExecutionRef execution = transition.getExecution().getRef();
    String key = execution.getUid() + "/" + node.getNodeId();
    Timestamp now = transition.getOccurredAt();
    boolean isOver =
        switch (node.getPhase()) {
          case SUCCEEDED, FAILED, ABORTED, SKIPPED, TIMED_OUT, RECOVERED -> true;
          default -> false;
        };
    if (!isOver) {
      remember(nodes, key, now);
      return List.of();
    }
    return List.of(
        new FinishedSpan("propeller", execution, FinishedSpan.partOf(node.getNodeId()))
            .named("node " + node.getSpecNodeId())
            .under(node.getParentNodeId())
            .lasting(Objects.requireNonNullElse(nodes.remove(key), now), now)
            .with("turboprop.node", node.getNodeId())
            .with("turboprop.node.kind", node.getKind().name())
            .with("turboprop.node.cache", node.getCacheStatus().name())
            .with("turboprop.node.child", node.getChild().getName())
            .ending(node.getPhase(), node.getError()));
  }

  private List<FinishedSpan> attempt(TaskStatus status) {
    AttemptReport report = status.getReport();
    String key = status.getExecution().getUid() + "/" + Records.name(status.getAttempt());
    boolean isOver =
        switch (report.getPhase()) {
          case SUCCEEDED, FAILED, ABORTED -> true;
          default -> false;
        };
    if (!isOver && !report.hasStartedAt()) {
      remember(waits, key, new Wait(status.getOccurredAt(), report.getReason()));
      return List.of();
    }
    Timestamp started = report.hasStartedAt() ? report.getStartedAt() : status.getOccurredAt();
    List<FinishedSpan> spans = new ArrayList<>();
    Wait wait = waits.remove(key);
    if (wait != null) {
      spans.add(
          ofGateway(status, "wait")
              .lasting(wait.since(), started)
              .with("turboprop.reason", wait.reason()));
    }
    if (isOver) {
      spans.add(
          ofGateway(status, "attempt")
              .lasting(started, status.getOccurredAt())
              .with("turboprop.plugin", report.getPlugin())
              .ending(report.getPhase(), report.getError()));
    }
    return spans;
  }

  private static FinishedSpan ofGateway(TaskStatus status, String name) {
    String attempt = Records.name(status.getAttempt());
    return new FinishedSpan("gateway", status.getExecution(), name + "/" + attempt)
        .named(name)
        .under(status.getAttempt().getNodeId())
        .with("turboprop.attempt", attempt);
  }

  private <T> void remember(Map<String, T> beginnings, String key, T beginning) {
    beginnings.putIfAbsent(key, beginning);
    if (beginnings.size() > capacity) {
      beginnings.remove(beginnings.keySet().iterator().next());
    }
  }
}
