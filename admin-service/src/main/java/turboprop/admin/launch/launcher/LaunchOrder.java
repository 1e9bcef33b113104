package turboprop.admin.launch.launcher;

import com.google.protobuf.Struct;
import flyteidl.admin.ExecutionSpec;
import flyteidl.core.LiteralMap;
import flyteidl.core.WorkflowExecutionIdentifier;
import java.util.Optional;
import turboprop.admin.store.ExecutionRow;
import turboprop.state.v1.ReplyTo;
import turboprop.v1.Access;
import turboprop.v1.BlobRef;

/**
 * A request for an execution, from a client, a schedule or a parent.
 *
 * @param spec names the caller as its principal
 * @param access empty where sign-in is off
 * @param claims those of the caller's token, if there is one
 * @param sourceId the execution that a caller asked to relaunch or recover
 * @param recovery the manifest of the execution that this one recovers
 * @param byEagerTask the parent runs an eager task, whose child this is
 * @param replyTo the parent's node that waits for the outcome
 */
record LaunchOrder(
    WorkflowExecutionIdentifier id,
    ExecutionSpec spec,
    Optional<Access> access,
    Struct claims,
    LiteralMap inputs,
    Optional<Long> sourceId,
    Optional<BlobRef> recovery,
    Optional<ExecutionRow> parent,
    boolean byEagerTask,
    Optional<ReplyTo> replyTo) {

  /** The parent, if it waits for this execution. A client can also name a parent that does not. */
  Optional<ExecutionRow> waitingParent() {
    return parent.filter(row -> byEagerTask || replyTo.isPresent());
  }
}
