package turboprop.propeller.engine;

import turboprop.v1.EagerChildrenAbortRequested;
import turboprop.v1.EagerChildrenEnded;
import turboprop.v1.Transition;

/**
 * Stops the executions that eager tasks have launched, once no attempt can want them. A retry takes
 * up the children of the attempt before it, so they outlive an attempt. They name only their parent
 * execution, so all go together, with its last open eager task.
 */
final class EagerChildren {
  private EagerChildren() {}

  static void keepFor(Run run, Turn turn) {
    run.record.setKeepsEagerChildren(true);
    turn.execution().eagerKeepers.add(run);
    turn.save(run);
  }

  /** The run has its outcome. If it was the last to want the children, it waits for their end. */
  static void release(Run run, Turn turn) {
    if (!turn.execution().eagerKeepers.remove(run)) {
      return;
    }
    run.record.setKeepsEagerChildren(false);
    for (Run outer = run.parent();
        !run.record.hasOutputs() && !outer.isRoot();
        outer = outer.parent()) {
      if (outer.record.getUserRetries() < outer.step.retries()) {
        keepFor(outer, turn);
        return;
      }
    }
    if (turn.execution().eagerKeepers.isEmpty()) {
      run.attempt().getClosingBuilder().setAwaitsEagerChildren(true);
    }
  }

  static void abort(Run run, Turn turn) {
    turn.report(
        Transition.newBuilder()
            .setEagerChildrenAbortRequested(
                EagerChildrenAbortRequested.newBuilder()
                    .setRequester(run.attemptId())
                    .setLaunchedBefore(run.attempt().getAskedAt())));
  }

  static void onEnded(EagerChildrenEnded answer, Turn turn) {
    Closing.answered(answer.getRequester(), turn)
        .ifPresent(
            run -> {
              run.attempt().getClosingBuilder().setAwaitsEagerChildren(false);
              if (answer.getInDoubt()) {
                Stopping.unconfirmed(run, turn);
              }
            });
  }
}
