package turboprop.propeller.engine.run;

import flyteidl.core.WorkflowExecutionIdentifier;
import turboprop.workflow.ids.Ids;

/** Flyte's names for nodes, attempts and children, kept unique where its short hashes collide. */
public final class RunNames {
  private RunNames() {}

  /**
   * Gives a node in the parent's current attempt an unused id. Top-level ids are reserved first.
   */
  static String claim(NodeRun parent, String specId, Execution execution) {
    if (parent.isRoot()) {
      return specId;
    }
    int attempt = parent.state.getAttemptNumber();
    String id = Ids.nested(parent.lineage(), attempt, specId);
    for (int salt = 0; !execution.nodeIds.add(id); salt++) {
      id = Ids.hash64(parent.lineage() + "-" + attempt + "-" + specId + "-" + salt);
    }
    return id;
  }

  public static String attempt(NodeRun run, Execution execution) {
    return Ids.attemptName(execution.name(), run.lineage(), run.state.getAttemptNumber());
  }

  public static WorkflowExecutionIdentifier child(NodeRun run, Execution execution) {
    String name = Ids.childExecution(execution.name(), run.lineage(), run.state.getAttemptNumber());
    return execution.ref().getId().toBuilder().setName(name).build();
  }
}
