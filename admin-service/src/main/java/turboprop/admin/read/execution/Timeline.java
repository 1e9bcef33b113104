package turboprop.admin.read.execution;

import com.google.protobuf.Timestamp;
import flyteidl.core.NodeExecutionIdentifier;
import flyteidl.core.Span;
import flyteidl.core.TaskExecutionIdentifier;
import flyteidl.core.WorkflowExecutionIdentifier;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import turboprop.workflow.Times;

/**
 * Breaks an execution's time down into spans: nodes within their parents, attempts within their
 * nodes, and a named operation for each stretch in which no child was active.
 */
final class Timeline {
  /** Clients parse at most 100 levels of messages. */
  private static final int MAX_DEPTH = 90;

  private static final Comparator<Timestamp> TIME = Comparator.comparing(Times::instant);

  record NodeTime(NodeExecutionIdentifier id, String parentId, Closures.Lifetime life) {}

  record AttemptTime(TaskExecutionIdentifier id, Closures.Lifetime life) {}

  private final Map<String, List<NodeTime>> nodesByParent;
  private final Map<String, List<AttemptTime>> attemptsByNode;
  private final Timestamp now;

  /** The spans of unfinished work end at {@code now}. */
  Timeline(List<NodeTime> nodes, List<AttemptTime> attempts, Timestamp now) {
    this.nodesByParent = nodes.stream().collect(Collectors.groupingBy(NodeTime::parentId));
    this.attemptsByNode =
        attempts.stream()
            .collect(Collectors.groupingBy(a -> a.id().getNodeExecutionId().getNodeId()));
    this.now = now;
  }

  /** The execution's span with {@code depth} levels under it, or all levels if negative. */
  Span of(WorkflowExecutionIdentifier id, Closures.Lifetime life, int depth) {
    int levels = depth < 0 ? MAX_DEPTH : Math.min(depth, MAX_DEPTH);
    Span.Builder span = over(life).setWorkflowId(id);
    return levels == 0 ? span.build() : filled(span, nodes("", levels - 1), "EXECUTION", "IDLE");
  }

  private List<Span> nodes(String parentId, int levels) {
    return nodesByParent.getOrDefault(parentId, List.of()).stream()
        .map(node -> node(node, levels))
        .toList();
  }

  private Span node(NodeTime node, int levels) {
    Span.Builder span = over(node.life()).setNodeId(node.id());
    if (levels == 0) {
      return span.build();
    }
    List<Span> children = new ArrayList<>(nodes(node.id().getNodeId(), levels - 1));
    String between = children.isEmpty() ? "RESET" : "IDLE";
    for (AttemptTime attempt : attemptsByNode.getOrDefault(node.id().getNodeId(), List.of())) {
      children.add(attempt(attempt, levels - 1));
    }
    return filled(span, children, "NODE", between);
  }

  private Span attempt(AttemptTime attempt, int levels) {
    Span.Builder span = over(attempt.life()).setTaskId(attempt.id());
    if (levels > 0) {
      Timestamp start =
          later(span.getStartTime(), attempt.life().started().orElse(span.getEndTime()));
      addOperation(span, "TASK_SETUP", span.getStartTime(), start);
      addOperation(span, "TASK_RUNTIME", start, span.getEndTime());
    }
    return span.build();
  }

  private static Span filled(Span.Builder span, List<Span> children, String kind, String between) {
    Timestamp covered = span.getStartTime();
    String gap = "SETUP";
    for (Span child :
        children.stream().sorted(Comparator.comparing(Span::getStartTime, TIME)).toList()) {
      addOperation(span, kind + "_" + gap, covered, child.getStartTime());
      span.addSpans(child);
      covered = later(covered, child.getEndTime());
      gap = between;
    }
    addOperation(
        span, kind + (children.isEmpty() ? "_IDLE" : "_TEARDOWN"), covered, span.getEndTime());
    return span.build();
  }

  private static void addOperation(Span.Builder span, String name, Timestamp from, Timestamp to) {
    if (TIME.compare(from, to) < 0) {
      span.addSpans(Span.newBuilder().setOperationId(name).setStartTime(from).setEndTime(to));
    }
  }

  private Span.Builder over(Closures.Lifetime life) {
    return Span.newBuilder()
        .setStartTime(life.created())
        .setEndTime(later(life.created(), life.ended() ? life.updated() : now));
  }

  private static Timestamp later(Timestamp one, Timestamp other) {
    return TIME.compare(one, other) >= 0 ? one : other;
  }
}
