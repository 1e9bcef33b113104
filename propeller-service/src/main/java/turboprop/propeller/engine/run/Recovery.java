package turboprop.propeller.engine.run;

import flyteidl.core.NodeExecution;
import flyteidl.core.TaskExecution;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import turboprop.state.v1.RunState;
import turboprop.state.v1.RunWork;
import turboprop.v1.AttemptId;
import turboprop.v1.AttemptReport;
import turboprop.v1.ElementChanged;
import turboprop.v1.ExecutionAccepted;
import turboprop.v1.NodeChanged;
import turboprop.v1.RecoveryManifest;

/**
 * The results of the execution that is being recovered. Runs are matched by their place in the tree
 * and not by id, since an id contains the attempt numbers of the outer runs.
 */
public final class Recovery {
  public static final Recovery NONE = new Recovery(RecoveryManifest.getDefaultInstance());

  /** A node has its spec id and no index, and an element its index and no spec id. */
  private record RunKey(String parentId, String specId, int index) {}

  private final Map<RunKey, NodeChanged> runs = new HashMap<>();

  private Recovery(RecoveryManifest manifest) {
    Map<String, Integer> lastAttempts = new HashMap<>();
    for (NodeChanged node : manifest.getNodesList()) {
      lastAttempts.merge(node.getParentNodeId(), node.getParentAttempt(), Math::max);
    }
    for (NodeChanged node : manifest.getNodesList()) {
      if (node.getParentAttempt() == lastAttempts.getOrDefault(node.getParentNodeId(), 0)) {
        runs.put(new RunKey(node.getParentNodeId(), node.getSpecNodeId(), -1), node);
      }
    }
    for (ElementChanged element : manifest.getElementsList()) {
      AttemptId id = element.getId();
      runs.put(new RunKey(id.getNodeId(), "", id.getElement()), asNode(element));
    }
  }

  public static Recovery load(ExecutionAccepted accepted, EngineStore store) {
    return accepted.hasRecovery()
        ? new Recovery(store.parse(RecoveryManifest.parser(), accepted.getRecovery().getUri()))
        : NONE;
  }

  /** Ends the run with the outputs of the matching node, if that node succeeded. */
  static boolean reuse(NodeRun run, EngineContext ctx) {
    NodeChanged prior = run.prior.orElse(null);
    if (prior == null || run.isRoot()) {
      return false;
    }
    run.state.setCheckpointUri(prior.getCheckpointUri());
    if (prior.getPhase() != NodeExecution.Phase.SUCCEEDED
        && prior.getPhase() != NodeExecution.Phase.RECOVERED) {
      return false;
    }
    run.state.setInputs(prior.getInputs()).setOutputs(prior.getOutputs());
    run.attempt().setDeckUri(prior.getDeckUri());
    if (prior.hasChild()) {
      run.attempt().setChild(prior.getChild());
    }
    if (prior.hasDynamicWorkflow()) {
      run.state.setWork(RunWork.DYNAMIC);
      run.attempt()
          .setGraphOpen(true)
          .setFutures(prior.getFutures())
          .setDynamicWorkflow(prior.getDynamicWorkflow());
    }
    RunLifecycle.end(run, NodeExecution.Phase.RECOVERED, ctx);
    return true;
  }

  /** A placeholder that matches the workflow itself, through which its nodes are found. */
  public Optional<NodeChanged> root() {
    return runs.isEmpty() ? Optional.empty() : Optional.of(NodeChanged.getDefaultInstance());
  }

  Optional<NodeChanged> priorOf(NodeRun parent, RunState.Builder inner) {
    int index = inner.hasElement() ? inner.getElement() : -1;
    return parent
        .prior
        .filter(prior -> repeats(parent, prior, inner.getPosition()))
        .map(prior -> runs.get(new RunKey(prior.getNodeId(), inner.getSpecNodeId(), index)));
  }

  /**
   * Whether the run at this position is sure to be the same work as before. A graph that a task has
   * built anew may differ, and a failure handler is there for this execution's own failure.
   */
  private static boolean repeats(NodeRun parent, NodeChanged prior, int position) {
    boolean sameGraph = parent.work() != RunWork.DYNAMIC || prior.hasFutures();
    boolean handler =
        parent.tracker instanceof GraphTracker graph && graph.isFailureHandler(position);
    return sameGraph && !handler && !parent.isElement() && parent.state.getAttemptNumber() == 0;
  }

  private static NodeChanged asNode(ElementChanged element) {
    AttemptReport report = element.getReport();
    NodeChanged.Builder node = NodeChanged.newBuilder().setCheckpointUri(report.getCheckpointUri());
    if (element.getSettled() && report.getPhase() == TaskExecution.Phase.SUCCEEDED) {
      node.setPhase(NodeExecution.Phase.SUCCEEDED).setOutputs(report.getOutputs());
    }
    return element.hasChild() ? node.setChild(element.getChild()).build() : node.build();
  }
}
