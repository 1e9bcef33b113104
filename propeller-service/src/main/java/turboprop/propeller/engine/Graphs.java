package turboprop.propeller.engine;

import flyteidl.core.LiteralMap;
import java.util.List;
import java.util.OptionalInt;
import java.util.function.BiConsumer;
import java.util.function.BiFunction;
import java.util.function.Function;
import turboprop.propeller.engine.plan.Graph;
import turboprop.propeller.engine.plan.Plan;
import turboprop.state.v1.RunFailure;
import turboprop.state.v1.RunRecord;
import turboprop.state.v1.RunWork;
import turboprop.v1.Data;
import turboprop.v1.NodeChanged;
import turboprop.workflow.ids.Ids;

/** Runs a graph for the run that owns it: the workflow, a sub-workflow or a dynamic task. */
final class Graphs {
  /** How many ready nodes one step takes up. */
  private static final int STRIDE = 8;

  private Graphs() {}

  /** Makes this graph the work of the owner's attempt, or fails the owner at a limit. */
  static boolean open(Run owner, Plan plan, Graph graph, Turn turn) {
    Rules rules = turn.rules();
    long nodes = turn.execution().progress.getNodes();
    if (owner.depth > rules.maxNesting()) {
      String message = "Cannot nest workflows deeper than the limit of %d levels";
      Lifecycle.fail(
          owner, Failures.limit(message.formatted(rules.maxNesting()), "maxNesting"), turn);
      return false;
    }
    if (nodes + plan.leastNodes(graph) > rules.maxNodes()) {
      String message = "Cannot run more than the limit of %d nodes in one execution";
      Lifecycle.fail(owner, Failures.limit(message.formatted(rules.maxNodes()), "maxNodes"), turn);
      return false;
    }
    turn.execution().progress.setNodes(nodes + graph.size());
    attach(owner, plan, graph, turn.execution());
    owner.attempt().setGraphOpen(true);
    owner
        .record
        .addBoundaryIds(Names.claim(owner, Ids.START_NODE, turn.execution()))
        .addBoundaryIds(Names.claim(owner, Ids.END_NODE, turn.execution()));
    turn.save(owner);
    turn.schedule(owner);
    return true;
  }

  static void reportStart(Run owner, Turn turn) {
    String id = owner.record.getBoundaryIds(owner.record.getBoundaryIdsCount() - 2);
    Reports.boundary(owner, NodeChanged.Kind.START, id, Ids.START_NODE, inputsOf(owner), turn);
  }

  /** Gives the owner a scope in which no node has begun. */
  static void attach(Run owner, Plan plan, Graph graph, Execution execution) {
    owner.ledger = new Scope(plan, graph, inputsOf(owner));
    if (owner.isRoot()) {
      graph.template().getNodesList().forEach(node -> execution.nodeIds.add(node.getId()));
      execution.nodeIds.add(graph.template().getFailureNode().getId());
    }
  }

  /**
   * Starts the nodes that are ready, and ends the attempt when no more can run.
   *
   * @param outputs works out the graph's outputs, possibly on another thread
   */
  static void advance(Run owner, BiFunction<Sources, Store, LiteralMap> outputs, Turn turn) {
    Scope scope = (Scope) owner.ledger();
    if (scope.noticeFailure()) {
      if (owner.isRoot()) {
        Reports.failing(scope.firstFailed().orElseThrow().getFailure(), turn);
      }
      owner.open.forEach(turn::schedule);
    }
    if (startReady(owner, scope, turn) && owner.open.isEmpty()) {
      scope
          .firstFailed()
          .ifPresentOrElse(
              failed -> handleFailure(owner, scope, failed.getFailure(), turn),
              () -> gatherOutputs(owner, scope, outputs, turn));
    }
  }

  /** False if more may be ready, in which case the owner is advanced again. */
  private static boolean startReady(Run owner, Scope scope, Turn turn) {
    for (int started = 0; started < STRIDE; started++) {
      OptionalInt ready = scope.nextReady();
      if (ready.isEmpty()) {
        return true;
      }
      if (scope.isBlocked(ready.getAsInt())) {
        Lifecycle.skip(owner, ready.getAsInt(), turn);
      } else {
        Lifecycle.spawn(owner, ready.getAsInt(), turn);
      }
    }
    turn.schedule(owner);
    return false;
  }

  private static void handleFailure(Run owner, Scope scope, RunFailure failure, Turn turn) {
    if (scope.graph.hasFailureHandler() && scope.handled().isEmpty()) {
      Lifecycle.spawn(owner, scope.graph.size(), turn);
    } else {
      Lifecycle.fail(
          owner,
          scope.handled().filter(RunRecord::hasFailure).map(RunRecord::getFailure).orElse(failure),
          turn);
    }
  }

  private static void gatherOutputs(
      Run owner, Scope scope, BiFunction<Sources, Store, LiteralMap> outputs, Turn turn) {
    Sources sources = scope.sourcesOf(scope.graph.template().getOutputsList());
    Function<Store, Data> job = store -> store.carry(outputs.apply(sources, store));
    BiConsumer<Data, Turn> finish =
        (values, next) -> {
          List<String> ids = owner.record.getBoundaryIdsList();
          String id = ids.get(ids.size() - 1);
          Reports.boundary(owner, NodeChanged.Kind.END, id, Ids.END_NODE, values, next);
          Lifecycle.succeed(owner, values, next);
        };
    if (sources.areMany()) {
      turn.computeAside(owner, job, finish);
    } else {
      turn.compute(owner, job, finish);
    }
  }

  /** A dynamic task has written its inputs into the graph as constants. */
  private static Data inputsOf(Run owner) {
    return owner.work() == RunWork.DYNAMIC ? Data.getDefaultInstance() : owner.record.getInputs();
  }
}
