package turboprop.propeller.engine;

import com.google.protobuf.Timestamp;
import java.util.Optional;
import turboprop.state.v1.RunAttempt;

/**
 * The times at which an attempt wants to be advanced. The time in the record is what counts, so a
 * timer that is late, early or left over from another attempt does no harm.
 */
enum Alarm {
  DEADLINE("deadline/"),
  WAKE("wake/"),
  ASK_AGAIN("ask/"),
  GRACE("grace/");

  private final String prefix;

  Alarm(String prefix) {
    this.prefix = prefix;
  }

  static void onTimer(String timer, Turn turn) {
    for (Alarm alarm : values()) {
      if (timer.startsWith(alarm.prefix)) {
        Run run = turn.execution().runs.get(timer.substring(alarm.prefix.length()));
        if (run != null) {
          alarm.time(run).filter(t -> !turn.hasCome(t)).ifPresent(t -> turn.setTimer(timer, t));
          turn.schedule(run);
        }
      }
    }
  }

  static void cancelAll(Run run, Turn turn) {
    for (Alarm alarm : values()) {
      if (alarm.time(run).isPresent()) {
        turn.cancelTimer(alarm.prefix + run.row());
      }
    }
  }

  void set(Run run, Timestamp time, Turn turn) {
    switch (this) {
      case DEADLINE -> run.attempt().setDeadline(time);
      case WAKE -> run.attempt().setWakesAt(time);
      case ASK_AGAIN -> run.attempt().setAsksAgainAt(time);
      case GRACE -> run.attempt().setGraceUntil(time);
    }
    turn.save(run);
    turn.setTimer(prefix + run.row(), time);
  }

  boolean isSet(Run run) {
    return time(run).isPresent();
  }

  boolean isDue(Run run, Turn turn) {
    return time(run).filter(turn::hasCome).isPresent();
  }

  boolean isDueBy(Run run, Timestamp limit) {
    return time(run).filter(time -> !Turn.isAfter(time, limit)).isPresent();
  }

  private Optional<Timestamp> time(Run run) {
    RunAttempt.Builder attempt = run.attempt();
    Timestamp time =
        switch (this) {
          case DEADLINE -> attempt.getDeadline();
          case WAKE -> attempt.getWakesAt();
          case ASK_AGAIN -> attempt.getAsksAgainAt();
          case GRACE -> attempt.getGraceUntil();
        };
    return Optional.of(time).filter(set -> !set.equals(Timestamp.getDefaultInstance()));
  }
}
