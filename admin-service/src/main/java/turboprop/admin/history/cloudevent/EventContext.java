package turboprop.admin.history.cloudevent;

import flyteidl.admin.ExecutionMetadata;
import flyteidl.core.Identifier;
import flyteidl.core.TypedInterface;
import java.util.Optional;

/**
 * What Flyte's events need and a transition does not carry. All of it may be missing.
 *
 * @param attempt the latest attempt of the node that the transition is about
 */
record EventContext(
    ExecutionMetadata metadata,
    Optional<TypedInterface> workflowInterface,
    Optional<Attempt> attempt) {
  static final EventContext NONE =
      new EventContext(ExecutionMetadata.getDefaultInstance(), Optional.empty(), Optional.empty());

  /** A task that exists only in a dynamic workflow is not registered, so it has no interface. */
  record Attempt(Identifier task, int number, Optional<TypedInterface> taskInterface) {}
}
