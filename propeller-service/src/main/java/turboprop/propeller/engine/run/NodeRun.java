package turboprop.propeller.engine.run;

import com.google.protobuf.Timestamp;
import java.util.LinkedHashSet;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import turboprop.propeller.engine.plan.PlanStep;
import turboprop.state.v1.RunAttempt;
import turboprop.state.v1.RunStage;
import turboprop.state.v1.RunState;
import turboprop.state.v1.RunStop;
import turboprop.state.v1.RunWork;
import turboprop.v1.AttemptId;
import turboprop.v1.NodeChanged;
import turboprop.workflow.Times;

/**
 * The workflow, a node or a map element, from when it is ready until it has ended. Only {@link
 * #state} is stored, so call {@link EngineContext#save} after changing it. The other fields are
 * rebuilt from the stored states after a restart.
 */
public final class NodeRun implements WorkQueue.Item {
  public static final String ROOT_ROW = "workflow";

  public final PlanStep step;
  public final RunState.Builder state;

  /** The runs inside this one that have not ended, oldest first. */
  public final Set<NodeRun> open = new LinkedHashSet<>();

  /** How many graphs contain this run. */
  final int depth;

  /** Whether this run is a map element or is inside one. The map's one slot covers them all. */
  final boolean inMap;

  /** Whether this run needs a cache lease, or is inside a run that does. */
  final boolean underLease;

  private final @Nullable NodeRun parent;
  private final Function<RunWork, NodeHandler> handlers;

  /** Tracks the runs inside the current attempt. Null until the attempt can have any. */
  public @Nullable RunTracker tracker;

  /** The matching node of the execution that is being recovered. */
  public Optional<NodeChanged> prior = Optional.empty();

  /** For a map, how many of its elements are in the launch window. */
  public int launching;

  NodeSlots.Usage usage = NodeSlots.Usage.NONE;

  NodeRun(
      Function<RunWork, NodeHandler> handlers,
      @Nullable NodeRun parent,
      PlanStep step,
      RunState.Builder state) {
    this.handlers = handlers;
    this.parent = parent;
    this.step = step;
    this.state = state;
    depth = parent == null ? 0 : parent.depth + (parent.tracker instanceof GraphTracker ? 1 : 0);
    inMap = state.hasElement() || (parent != null && parent.inMap);
    underLease = step.serializes() || (parent != null && parent.underLease);
  }

  public static String rowOf(AttemptId id) {
    return id.hasElement()
        ? "element/" + id.getElement() + "/" + id.getNodeId()
        : "node/" + id.getNodeId();
  }

  /** The node id in a row's name. Empty for the workflow's row. */
  public static String nodeIdIn(String row) {
    return row.equals(ROOT_ROW) ? "" : row.replaceFirst("^(node|element/\\d+)/", "");
  }

  public static boolean isInnerRow(String row) {
    return row.startsWith("node/") || row.startsWith("element/");
  }

  @Override
  public void advance(EngineContext ctx) {
    RunLifecycle.advance(this, ctx);
  }

  public String row() {
    return isRoot() ? ROOT_ROW : rowOf(attemptId());
  }

  public AttemptId attemptId() {
    AttemptId.Builder id =
        AttemptId.newBuilder().setNodeId(state.getNodeId()).setAttempt(state.getAttemptNumber());
    return isElement() ? id.setElement(state.getElement()).build() : id.build();
  }

  /** The text from which the names of this run's attempts and inner runs are derived. */
  public String lineage() {
    return isElement() ? state.getNodeId() + "-0-n" + state.getElement() : state.getNodeId();
  }

  public RunAttempt.Builder attempt() {
    return state.getAttemptBuilder();
  }

  public RunStage stage() {
    return state.getStage();
  }

  public RunWork work() {
    return state.getWork();
  }

  /** The handler changes when a task leaves a dynamic graph, and again when it is retried. */
  public NodeHandler handler() {
    return handlers.apply(work());
  }

  public boolean isRoot() {
    return parent == null;
  }

  public boolean isElement() {
    return state.hasElement();
  }

  public boolean isStopping() {
    return attempt().hasStop();
  }

  /** Notes that some of the attempt's work ended at this time. The latest such time is kept. */
  public void noteDone(Timestamp time) {
    if (Times.isAfter(time, attempt().getDoneAt())) {
      attempt().setDoneAt(time);
    }
  }

  public NodeRun parent() {
    return Objects.requireNonNull(parent, "The workflow has no parent");
  }

  /** The runs that contain this one, innermost first, without the workflow's. */
  Stream<NodeRun> outerRuns() {
    return Stream.iterate(parent(), outer -> !outer.isRoot(), NodeRun::parent);
  }

  public RunTracker tracker() {
    return Objects.requireNonNull(tracker, "The run has nothing inside it");
  }

  /** The nearest graph that contains this run. The run's bindings refer to its nodes. */
  public GraphTracker enclosingGraph() {
    NodeRun around = parent();
    while (!(around.tracker instanceof GraphTracker)) {
      around = around.parent();
    }
    return (GraphTracker) around.tracker();
  }

  /** The reason to stop, if an outer run is stopping or another node has failed its graph. */
  public Optional<RunStop> outerStop() {
    for (NodeRun inner = this; !inner.isRoot(); inner = inner.parent()) {
      NodeRun outer = inner.parent();
      if (outer.isStopping()) {
        RunStop stop = outer.attempt().getStop();
        return Optional.of(
            stop.toBuilder().setAbortCause(Stopping.cause(stop)).clearFinished().build());
      }
      if (outer.tracker instanceof GraphTracker nodes
          && nodes.mustStop(inner.state.getPosition())) {
        String cause = "Node " + nodes.firstFailed().orElseThrow().getNodeId() + " failed";
        return Optional.of(RunStop.newBuilder().setAbortCause(cause).build());
      }
    }
    return Optional.empty();
  }
}
