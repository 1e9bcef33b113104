package turboprop.cli.progress;

import flyteidl.core.CatalogCacheStatus;
import flyteidl.core.WorkflowExecution;
import java.time.Instant;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import turboprop.cli.output.DisplayText;
import turboprop.v1.AttemptChanged;
import turboprop.v1.ElementChanged;
import turboprop.v1.ExecutionChanged;
import turboprop.v1.NodeChanged;
import turboprop.v1.Transition;
import turboprop.workflow.Times;

/** An execution's state, built from its transitions so far. It keeps no inputs or outputs. */
public final class ExecutionProgress {
  static final class NodeProgress {
    final String id;
    final @Nullable NodeProgress parent;
    final List<NodeProgress> children = new ArrayList<>();
    final Map<DisplayState, Integer> elementCounts = new EnumMap<>(DisplayState.class);
    private final Map<Integer, DisplayState> openElements = new HashMap<>();
    DisplayState state = DisplayState.QUEUED;
    String what = "";
    String note = "";
    int attempt;
    Instant started;
    Instant changed;

    private NodeProgress(String id, @Nullable NodeProgress parent, Instant at) {
      this.id = id;
      this.parent = parent;
      this.started = at;
      this.changed = at;
    }
  }

  final Map<String, NodeProgress> nodes = new LinkedHashMap<>();
  final List<NodeProgress> top = new ArrayList<>();
  final Map<DisplayState, Integer> counts = new EnumMap<>(DisplayState.class);
  private ExecutionChanged execution = ExecutionChanged.getDefaultInstance();
  private String launched = "";
  private @Nullable Instant accepted;
  private Instant changed = Instant.EPOCH;

  public static boolean isFinal(WorkflowExecution.Phase phase) {
    return switch (phase) {
      case SUCCEEDED, FAILED, ABORTED, TIMED_OUT -> true;
      default -> false;
    };
  }

  static boolean isBoundary(NodeChanged node) {
    return node.getKind() == NodeChanged.Kind.START || node.getKind() == NodeChanged.Kind.END;
  }

  public void apply(Transition transition) {
    changed = Times.instant(transition.getOccurredAt());
    if (accepted == null) {
      accepted = changed;
      launched = transition.getExecution().getLaunchPlan().getName();
    }
    switch (transition.getKindCase()) {
      case EXECUTION_CHANGED -> apply(transition.getExecutionChanged());
      case NODE_CHANGED -> apply(transition.getNodeChanged());
      case ATTEMPT_CHANGED -> apply(transition.getAttemptChanged());
      case ELEMENT_CHANGED -> apply(transition.getElementChanged());
      default -> {}
    }
  }

  /** When admin ends an execution itself, as on a lost cluster, no node transitions follow. */
  private void apply(ExecutionChanged change) {
    execution = change;
    if (hasEnded()) {
      nodes.values().stream()
          .filter(node -> !node.state.hasEnded())
          .forEach(node -> move(node, DisplayState.ABORTED));
    }
  }

  private void apply(NodeChanged change) {
    if (isBoundary(change)) {
      return;
    }
    NodeProgress node = nodes.get(change.getNodeId());
    if (node == null) {
      node = add(change);
    }
    move(node, DisplayState.of(change.getPhase()));
    if (change.hasChild()) {
      node.what = "child " + change.getChild().getName();
    }
    if (change.hasError()) {
      node.note = TransitionText.errorSummary(change.getError());
    } else if (node.state.hasEnded()) {
      node.note = change.getCacheStatus() == CatalogCacheStatus.CACHE_HIT ? "cached" : "";
    }
  }

  private void apply(AttemptChanged change) {
    NodeProgress node = nodes.get(change.getId().getNodeId());
    if (node != null) {
      var report = change.getReport();
      node.what = change.getTask().getName();
      node.attempt = change.getId().getAttempt();
      node.note =
          report.hasError() ? TransitionText.errorSummary(report.getError()) : report.getReason();
    }
  }

  private void apply(ElementChanged change) {
    NodeProgress map = nodes.get(change.getId().getNodeId());
    if (map != null) {
      DisplayState state = DisplayState.of(change);
      int index = change.getId().getElement();
      DisplayState before =
          change.getSettled() ? map.openElements.remove(index) : map.openElements.put(index, state);
      recount(map.elementCounts, before, state);
    }
  }

  private NodeProgress add(NodeChanged change) {
    NodeProgress parent = nodes.get(change.getParentNodeId());
    NodeProgress node = new NodeProgress(change.getNodeId(), parent, changed);
    if (change.getKind() != NodeChanged.Kind.TASK) {
      node.what = DisplayText.of(change.getKind()).replace('_', ' ');
    }
    nodes.put(node.id, node);
    (parent == null ? top : parent.children).add(node);
    recount(counts, null, node.state);
    return node;
  }

  private void move(NodeProgress node, DisplayState state) {
    recount(counts, node.state, state);
    node.state = state;
    node.changed = changed;
  }

  private static void recount(
      Map<DisplayState, Integer> counts, @Nullable DisplayState before, DisplayState after) {
    if (before != null) {
      counts.merge(before, -1, Integer::sum);
    }
    counts.merge(after, 1, Integer::sum);
  }

  public boolean hasEnded() {
    return isFinal(execution.getPhase());
  }

  public ExecutionChanged execution() {
    return execution;
  }

  String launched() {
    return launched;
  }

  Instant accepted() {
    return accepted == null ? changed : accepted;
  }

  Instant changed() {
    return changed;
  }

  /** The number of elements in each state, summed over all maps. */
  Map<DisplayState, Integer> elementCounts() {
    Map<DisplayState, Integer> all = new EnumMap<>(DisplayState.class);
    for (NodeProgress node : nodes.values()) {
      node.elementCounts.forEach((state, count) -> all.merge(state, count, Integer::sum));
    }
    return all;
  }
}
