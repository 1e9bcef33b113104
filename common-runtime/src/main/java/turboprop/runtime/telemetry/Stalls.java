package turboprop.runtime.telemetry;

import com.google.protobuf.Timestamp;
import java.time.Instant;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import org.jboss.logging.Logger;
import turboprop.v1.Stall;

/**
 * The executions that one service cannot advance right now, and why. Heartbeats carry them to
 * admin, so a stall can be explained even if the execution's state cannot be read. Safe for any
 * thread.
 */
public final class Stalls {
  private static final Logger LOG = Logger.getLogger(Stalls.class);
  private static final int MAX_REPORTED = 200;
  private static final int MAX_CAUSE_CHARS = 1000;

  /** Oldest first. */
  private final Set<PossibleStall> entries = new LinkedHashSet<>();

  /** A new entry, which is reported only once {@link PossibleStall#because} gives it a cause. */
  public PossibleStall of(String entity) {
    return new PossibleStall(entity);
  }

  public synchronized long executions() {
    return entries.stream().map(entry -> entry.entity).distinct().count();
  }

  /** One stall for each execution, its oldest. If there are too many, the oldest are kept. */
  public synchronized List<Stall> oldest() {
    Set<String> seen = new HashSet<>();
    return entries.stream()
        .filter(entry -> seen.add(entry.entity))
        .limit(MAX_REPORTED)
        .map(PossibleStall::report)
        .toList();
  }

  /** One possible stall of an execution, such as a blob that it waits for. */
  public final class PossibleStall {
    private final String entity;
    private final Instant since = Instant.now();
    private String cause = "";

    private PossibleStall(String entity) {
      this.entity = entity;
    }

    public void because(String why) {
      boolean isNew;
      synchronized (Stalls.this) {
        cause = why.substring(0, Math.min(why.length(), MAX_CAUSE_CHARS));
        isNew = entries.add(this);
      }
      if (isNew) {
        ExecutionLog.about(entity, () -> LOG.warnf("%s waits: %s", entity, why));
      }
    }

    public void end() {
      synchronized (Stalls.this) {
        entries.remove(this);
      }
    }

    private Stall report() {
      return Stall.newBuilder()
          .setExecutionUid(entity.substring(entity.lastIndexOf('/') + 1))
          .setCause(cause)
          .setSince(Timestamp.newBuilder().setSeconds(since.getEpochSecond()))
          .build();
    }
  }
}
