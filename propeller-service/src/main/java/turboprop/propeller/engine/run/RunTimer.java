package turboprop.propeller.engine.run;

import com.google.protobuf.Timestamp;
import java.time.Duration;
import java.util.Optional;
import turboprop.state.v1.RunAttempt;
import turboprop.workflow.Times;

/**
 * The timers that advance an attempt. The time stored in the attempt decides what is due, so a
 * timer that fires late, early or for an earlier attempt does no harm.
 */
public enum RunTimer {
  DEADLINE("deadline/"),
  WAKE("wake/"),
  ASK_AGAIN("ask/"),
  GRACE("grace/");

  /** Admin answers at once, unless it is behind or the request was lost. */
  public static final Duration ANSWER_TIMEOUT = Duration.ofSeconds(10);

  private static final Duration GRACE_PERIOD = Duration.ofSeconds(10);

  private final String prefix;

  RunTimer(String prefix) {
    this.prefix = prefix;
  }

  static void onTimer(String timer, EngineContext ctx) {
    for (RunTimer kind : values()) {
      if (timer.startsWith(kind.prefix)) {
        NodeRun run = ctx.execution().runs.get(timer.substring(kind.prefix.length()));
        if (run != null) {
          kind.time(run)
              .filter(t -> Times.isAfter(t, ctx.now()))
              .ifPresent(t -> ctx.setTimer(timer, t));
          ctx.schedule(run);
        }
      }
    }
  }

  static void cancelAll(NodeRun run, EngineContext ctx) {
    for (RunTimer kind : values()) {
      if (kind.time(run).isPresent()) {
        ctx.cancelTimer(kind.prefix + run.row());
      }
    }
  }

  /**
   * Whether to send admin a request now: true at first, and then after pauses that double, so that
   * a long outage costs few requests.
   */
  public static boolean isTimeToAsk(NodeRun run, Duration firstPause, EngineContext ctx) {
    if (!run.attempt().hasAskedAt()) {
      run.attempt().setAskedAt(ctx.now());
    } else if (!ASK_AGAIN.isDue(run, ctx)) {
      return false;
    }
    Duration waited = Times.between(run.attempt().getAskedAt(), ctx.now());
    Duration pause = waited.compareTo(firstPause) > 0 ? waited : firstPause;
    ASK_AGAIN.set(run, ctx.now(), pause, ctx);
    return true;
  }

  /**
   * Whether a stop has waited long enough for the output check or cache write of finished work. The
   * wait starts at the first call.
   */
  static boolean isGraceOver(NodeRun run, EngineContext ctx) {
    if (!GRACE.isSet(run)) {
      GRACE.set(run, ctx.now(), GRACE_PERIOD, ctx);
    }
    return GRACE.isDue(run, ctx);
  }

  public void set(NodeRun run, Timestamp from, Duration wait, EngineContext ctx) {
    Timestamp time = Times.after(from, wait);
    switch (this) {
      case DEADLINE -> run.attempt().setDeadline(time);
      case WAKE -> run.attempt().setWakesAt(time);
      case ASK_AGAIN -> run.attempt().setAsksAgainAt(time);
      case GRACE -> run.attempt().setGraceUntil(time);
    }
    ctx.save(run);
    ctx.setTimer(prefix + run.row(), time);
  }

  public boolean isSet(NodeRun run) {
    return time(run).isPresent();
  }

  public boolean isDue(NodeRun run, EngineContext ctx) {
    return isDueBy(run, ctx.now());
  }

  public boolean isDueBy(NodeRun run, Timestamp limit) {
    return time(run).filter(time -> !Times.isAfter(time, limit)).isPresent();
  }

  private Optional<Timestamp> time(NodeRun run) {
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
