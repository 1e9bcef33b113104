package turboprop.propeller.engine;

import java.time.Duration;
import java.util.Optional;
import turboprop.state.v1.RunClosing;
import turboprop.v1.AttemptId;
import turboprop.v1.Transition;

/**
 * Holds back the end of a run that has its outcome, until admin has said whether it filled its
 * cache entry, and that its eager children have ended. Nothing changes that outcome any more.
 */
final class Closing {
  /** Admin does not say when the last child ends, and most stop within a second or two. */
  private static final Duration FOR_CHILDREN = Duration.ofMillis(500);

  private Closing() {}

  /** False if the run is not closing. */
  static boolean advance(Run run, Turn turn) {
    if (!run.attempt().hasClosing()) {
      return false;
    }
    RunClosing.Builder closing = run.attempt().getClosingBuilder();
    if (closing.getAwaitsCacheWrite()
        && run.dismissal().isPresent()
        && Waits.isGraceOver(run, turn)) {
      closing.setAwaitsCacheWrite(false);
    }
    if (closing.getAwaitsCacheWrite() || closing.getAwaitsEagerChildren()) {
      ask(run, closing.build(), turn);
    } else {
      Lifecycle.finish(run, turn);
    }
    return true;
  }

  /** The run, if it is closing. It is advanced once the caller has taken in admin's answer. */
  static Optional<Run> answered(AttemptId requester, Turn turn) {
    Optional<Run> found = turn.execution().at(requester).filter(run -> run.attempt().hasClosing());
    found.ifPresent(turn::save);
    found.ifPresent(turn::schedule);
    return found;
  }

  private static void ask(Run run, RunClosing closing, Turn turn) {
    boolean again = run.attempt().hasAskedAt();
    if (!Waits.isTimeToAsk(
        run, closing.getAwaitsEagerChildren() ? FOR_CHILDREN : Waits.FOR_AN_ANSWER, turn)) {
      return;
    }
    if (closing.getAwaitsCacheWrite()) {
      turn.report(
          Transition.newBuilder()
              .setCacheWriteRequested(Caching.write(run, turn).setAsksAgain(again)));
    }
    if (closing.getAwaitsEagerChildren()) {
      EagerChildren.abort(run, turn);
    }
  }
}
