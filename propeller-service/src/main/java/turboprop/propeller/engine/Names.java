package turboprop.propeller.engine;

import flyteidl.core.WorkflowExecutionIdentifier;
import turboprop.workflow.ids.Ids;

/** Flyte's names for nodes, attempts and children, kept unique where its short hashes collide. */
final class Names {
  private Names() {}

  /** The id of a node in the parent's current attempt. Top-level ids are reserved beforehand. */
  static String claim(Run parent, String specId, Execution execution) {
    if (parent.isRoot()) {
      return specId;
    }
    int attempt = parent.record.getAttemptNumber();
    String id = Ids.nested(parent.lineage(), attempt, specId);
    for (int salt = 0; !execution.nodeIds.add(id); salt++) {
      id = Ids.hash64(parent.lineage() + "-" + attempt + "-" + specId + "-" + salt);
    }
    return id;
  }

  static String attempt(Run run, Execution execution) {
    return Ids.attemptName(execution.name(), run.lineage(), run.record.getAttemptNumber());
  }

  static WorkflowExecutionIdentifier child(Run run, Execution execution) {
    String name =
        Ids.childExecution(execution.name(), run.lineage(), run.record.getAttemptNumber());
    return execution.accepted.getInfo().getRef().getId().toBuilder().setName(name).build();
  }
}
