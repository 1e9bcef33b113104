package turboprop.propeller.engine.run;

import java.time.Duration;
import org.jspecify.annotations.Nullable;
import turboprop.state.v1.RunClosing;
import turboprop.v1.AttemptId;
import turboprop.v1.Transition;

/**
 * Delays the end of a run that has its outcome, until admin has answered its cache write and has
 * said that its eager children have ended. The outcome no longer changes.
 */
final class RunFinalizer {
  /** Admin does not say when the last child ends, and most stop within a second or two. */
  private static final Duration CHILDREN_POLL = Duration.ofMillis(500);

  private RunFinalizer() {}

  /** False if the run is not closing. */
  static boolean advance(NodeRun run, EngineContext ctx) {
    if (!run.attempt().hasClosing()) {
      return false;
    }
    RunClosing.Builder closing = run.attempt().getClosingBuilder();
    if (closing.getAwaitsCacheWrite()
        && run.outerStop().isPresent()
        && RunTimer.isGraceOver(run, ctx)) {
      closing.setAwaitsCacheWrite(false);
    }
    if (closing.getAwaitsCacheWrite() || closing.getAwaitsEagerChildren()) {
      ask(run, closing.build(), ctx);
    } else {
      RunLifecycle.finish(run, ctx);
    }
    return true;
  }

  /** Finds the closing run that an answer is for. It advances after the caller has updated it. */
  static @Nullable NodeRun answered(AttemptId requester, EngineContext ctx) {
    var found = ctx.execution().at(requester).filter(run -> run.attempt().hasClosing());
    found.ifPresent(ctx::saveAndSchedule);
    return found.orElse(null);
  }

  private static void ask(NodeRun run, RunClosing closing, EngineContext ctx) {
    boolean again = run.attempt().hasAskedAt();
    Duration pause = closing.getAwaitsEagerChildren() ? CHILDREN_POLL : RunTimer.ANSWER_TIMEOUT;
    if (!RunTimer.isTimeToAsk(run, pause, ctx)) {
      return;
    }
    if (closing.getAwaitsCacheWrite()) {
      var request = Caching.write(run, ctx).setAsksAgain(again);
      ctx.report(Transition.newBuilder().setCacheWriteRequested(request));
    }
    if (closing.getAwaitsEagerChildren()) {
      EagerCleanup.abort(run, ctx);
    }
  }
}
