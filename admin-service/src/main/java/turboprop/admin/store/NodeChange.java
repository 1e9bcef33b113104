package turboprop.admin.store;

import com.google.protobuf.Timestamp;
import flyteidl.core.NodeExecution;
import org.jspecify.annotations.Nullable;
import turboprop.v1.BlobRef;
import turboprop.v1.NodeChanged;
import turboprop.v1.Transition;

/** What a run of transitions does to a node's row. Null leaves a column as it is. */
record NodeChange(
    long execution,
    Transition first,
    Transition last,
    @Nullable Long inputsSequence,
    @Nullable Timestamp startedAt,
    @Nullable BlobRef graph) {

  static NodeChange of(long execution, Transition transition) {
    NodeChanged node = transition.getNodeChanged();
    boolean runs =
        node.getPhase() == NodeExecution.Phase.RUNNING
            || node.getPhase() == NodeExecution.Phase.DYNAMIC_RUNNING;
    return new NodeChange(
        execution,
        transition,
        transition,
        node.hasInputs() ? Long.valueOf(transition.getSequence()) : null,
        runs ? transition.getOccurredAt() : null,
        node.hasDynamicWorkflow() ? node.getDynamicWorkflow() : null);
  }

  NodeChange then(NodeChange next) {
    return new NodeChange(
        execution,
        first,
        next.last,
        next.inputsSequence != null ? next.inputsSequence : inputsSequence,
        startedAt != null ? startedAt : next.startedAt,
        next.graph != null ? next.graph : graph);
  }

  NodeChanged node() {
    return last.getNodeChanged();
  }
}
