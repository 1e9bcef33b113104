package turboprop.propeller.engine;

import java.time.Duration;
import turboprop.workflow.Times;

/** The pace of a run that cannot end before it has learnt something. */
final class Waits {
  /** Admin answers at once, unless it is behind or the question was lost. */
  static final Duration FOR_AN_ANSWER = Duration.ofSeconds(10);

  private static final Duration GRACE = Duration.ofSeconds(10);

  private Waits() {}

  /**
   * True at first, and then after pauses that double, so that a long outage costs few questions.
   */
  static boolean isTimeToAsk(Run run, Duration firstPause, Turn turn) {
    if (!run.attempt().hasAskedAt()) {
      run.attempt().setAskedAt(turn.now());
    } else if (!Alarm.ASK_AGAIN.isDue(run, turn)) {
      return false;
    }
    Duration waited =
        Duration.between(Times.instant(run.attempt().getAskedAt()), Times.instant(turn.now()));
    Duration pause = waited.compareTo(firstPause) > 0 ? waited : firstPause;
    Alarm.ASK_AGAIN.set(run, Turn.after(turn.now(), pause), turn);
    return true;
  }

  /**
   * A stop waits a little for the formalities of work that got done, counted from the first call.
   */
  static boolean isGraceOver(Run run, Turn turn) {
    if (!Alarm.GRACE.isSet(run)) {
      Alarm.GRACE.set(run, Turn.after(turn.now(), GRACE), turn);
    }
    return Alarm.GRACE.isDue(run, turn);
  }
}
