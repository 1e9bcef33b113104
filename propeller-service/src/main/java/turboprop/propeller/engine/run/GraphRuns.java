package turboprop.propeller.engine.run;

import flyteidl.core.LiteralMap;
import java.util.OptionalInt;
import java.util.function.BiConsumer;
import java.util.function.Function;
import turboprop.propeller.engine.plan.PlanGraph;
import turboprop.propeller.engine.plan.WorkflowPlan;
import turboprop.state.v1.RunState;
import turboprop.state.v1.RunWork;
import turboprop.v1.Data;
import turboprop.workflow.ids.Ids;

/** Runs a graph for the run that owns it: the workflow, a sub-workflow or a dynamic task. */
public final class GraphRuns {
  /** How many ready nodes are started before other work in the queue gets a chance. */
  private static final int NODES_PER_STEP = 8;

  /** Works out a graph's outputs from their bindings, possibly on another thread. */
  public interface OutputResolver {
    LiteralMap resolve(BindingSources sources, EngineStore store);
  }

  private GraphRuns() {}

  /** Makes this graph the work of the owner's attempt. False if a limit failed the owner. */
  public static boolean open(NodeRun owner, WorkflowPlan plan, PlanGraph graph, EngineContext ctx) {
    EngineRules rules = ctx.rules();
    long nodes = ctx.execution().progress.getNodes();
    if (owner.depth > rules.maxNesting()) {
      String message = "Cannot nest workflows deeper than the limit of %d levels";
      RunLifecycle.fail(
          owner, RunFailures.limit(message.formatted(rules.maxNesting()), "maxNesting"), ctx);
      return false;
    }
    if (nodes + plan.leastNodes(graph) > rules.maxNodes()) {
      String message = "Cannot run more than the limit of %d nodes in one execution";
      RunLifecycle.fail(
          owner, RunFailures.limit(message.formatted(rules.maxNodes()), "maxNodes"), ctx);
      return false;
    }
    ctx.execution().progress.setNodes(nodes + graph.size());
    attach(owner, plan, graph, ctx.execution());
    owner.attempt().setGraphOpen(true);
    owner
        .state
        .addBoundaryIds(ctx.execution().claimNodeId(owner, Ids.START_NODE))
        .addBoundaryIds(ctx.execution().claimNodeId(owner, Ids.END_NODE));
    ctx.saveAndSchedule(owner);
    return true;
  }

  /** Gives the owner a tracker in which no node has begun. */
  public static void attach(
      NodeRun owner, WorkflowPlan plan, PlanGraph graph, Execution execution) {
    owner.tracker = new GraphTracker(plan, graph, inputsOf(owner));
    if (owner.isRoot()) {
      graph.template().getNodesList().forEach(node -> execution.nodeIds.add(node.getId()));
      execution.nodeIds.add(graph.template().getFailureNode().getId());
    }
  }

  /** Starts the nodes that are ready, and ends the attempt when no more can run. */
  public static void advance(NodeRun owner, OutputResolver outputs, EngineContext ctx) {
    GraphTracker nodes = (GraphTracker) owner.tracker();
    if (nodes.noticeFailure()) {
      if (owner.isRoot()) {
        RunReports.failing(nodes.firstFailed().orElseThrow().getFailure(), ctx);
      }
      owner.open.forEach(ctx::schedule);
    }
    if (startReady(owner, nodes, ctx) && owner.open.isEmpty()) {
      if (nodes.firstFailed().isPresent()) {
        handleFailure(owner, nodes, ctx);
      } else {
        gatherOutputs(owner, nodes, outputs, ctx);
      }
    }
  }

  /** False if more may be ready, in which case the owner is advanced again. */
  private static boolean startReady(NodeRun owner, GraphTracker nodes, EngineContext ctx) {
    for (int started = 0; started < NODES_PER_STEP; started++) {
      OptionalInt ready = nodes.nextReady();
      if (ready.isEmpty()) {
        return true;
      }
      if (nodes.isBlocked(ready.getAsInt())) {
        RunLifecycle.skip(owner, ready.getAsInt(), ctx);
      } else {
        RunLifecycle.spawn(owner, ready.getAsInt(), ctx);
      }
    }
    ctx.schedule(owner);
    return false;
  }

  private static void handleFailure(NodeRun owner, GraphTracker nodes, EngineContext ctx) {
    if (nodes.graph.hasFailureHandler() && nodes.handled().isEmpty()) {
      RunLifecycle.spawn(owner, nodes.graph.size(), ctx);
    } else {
      RunState failed =
          nodes.handled().filter(RunState::hasFailure).or(nodes::firstFailed).orElseThrow();
      RunLifecycle.fail(owner, failed.getFailure(), ctx);
    }
  }

  private static void gatherOutputs(
      NodeRun owner, GraphTracker nodes, OutputResolver outputs, EngineContext ctx) {
    BindingSources sources = nodes.sourcesOf(nodes.graph.template().getOutputsList());
    Function<EngineStore, Data> job = store -> store.toData(outputs.resolve(sources, store));
    BiConsumer<Data, EngineContext> finish =
        (values, next) -> {
          RunReports.endNode(owner, values, next);
          RunLifecycle.succeed(owner, values, next);
        };
    if (sources.areMany()) {
      ctx.computeAside(owner, job, finish);
    } else {
      ctx.compute(owner, job, finish);
    }
  }

  /** A dynamic task has written its inputs into the graph as constants. */
  static Data inputsOf(NodeRun owner) {
    return owner.work() == RunWork.DYNAMIC ? Data.getDefaultInstance() : owner.state.getInputs();
  }
}
