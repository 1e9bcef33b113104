package turboprop.propeller.engine.run;

import com.google.protobuf.Timestamp;
import java.util.Set;
import turboprop.v1.AttemptId;
import turboprop.v1.Data;
import turboprop.v1.NodeChanged;

/**
 * Carries out one attempt at one kind of work, and ends it with {@link RunLifecycle#succeed} or
 * {@link RunLifecycle#fail}. Retries, timeouts and caching happen outside it. One handler serves
 * all executions, so it keeps its state in the run.
 */
public abstract class NodeHandler {
  /** How far an attempt had got when it was stopped. */
  public enum Progress {
    /** The work had finished, so {@link #advance} is called to end the attempt. */
    FINISHED,
    CUT_SHORT,
    /** The handler has asked admin, whose answer will advance the run. */
    UNKNOWN;

    public static Progress finishedIf(boolean finished) {
      return finished ? FINISHED : CUT_SHORT;
    }
  }

  /** How a kind of work counts towards the execution's {@code max_parallelism}. */
  public enum SlotUse {
    /** It takes no slot, because it only waits, or because the nodes inside it take their own. */
    NONE,
    /** It takes a slot for work that ends without waiting for any cache lease. */
    DIRECT,
    /** It takes one slot for other work, such as a map's elements, which may wait for a lease. */
    INDIRECT
  }

  /**
   * What a status check says of the requests that admin has received.
   *
   * @param open the attempts whose requests admin has yet to answer
   * @param isPartial whether admin had too many of those to list them all
   */
  public record AdminView(Set<AttemptId> open, boolean isPartial, Set<String> setSignals) {
    public boolean hasClosed(NodeRun run) {
      return !isPartial && !open.contains(run.attemptId());
    }
  }

  final SlotUse slotUse;
  private final NodeChanged.Kind kind;

  protected NodeHandler(NodeChanged.Kind kind, SlotUse slotUse) {
    this.kind = kind;
    this.slotUse = slotUse;
  }

  /** The kind of node that clients see. */
  protected NodeChanged.Kind kind(NodeRun run) {
    return kind;
  }

  /** Resolves the inputs of this handler's run, or of an element inside its run. */
  protected void resolveInputs(NodeRun run, EngineContext ctx) {
    InputResolver.bind(run, ctx);
  }

  /** Whether these outputs from the cache are unusable, so that the run must replace them. */
  protected boolean rejectsCached(NodeRun run, Data outputs) {
    return false;
  }

  /** Whether the attempt under way still counts towards the launch window. */
  protected boolean isLaunching(NodeRun run) {
    return false;
  }

  /** Fills in what the run's first report must already show. */
  protected void prepare(NodeRun run, EngineContext ctx) {}

  /** Called once for each attempt. */
  protected void start(NodeRun run, EngineContext ctx) {}

  /**
   * Called whenever something may have changed, and after a restart, so it must work out from the
   * run's state what is due. It is not called while the run waits for a {@link BlobJob}, nor while
   * the run is being stopped with its work unfinished.
   */
  protected void advance(NodeRun run, EngineContext ctx) {}

  /**
   * Asks the gateway or admin to stop the attempt's outstanding work. The run's step may be
   * missing, if its graph could not be restored.
   */
  protected void interrupt(NodeRun run, String cause, EngineContext ctx) {}

  /** Repeats the request that the attempt waits on, in case Kafka lost it or its answer. */
  public void askAgain(NodeRun run, EngineContext ctx) {}

  /** Whether the attempt waits for an answer that admin has already sent, and so is lost. */
  public boolean isAnswerLost(NodeRun run, AdminView admin, EngineContext ctx) {
    return false;
  }

  /**
   * Whether the work had finished by the deadline. Called after a timeout, once no inner run is
   * open and no work is outstanding.
   */
  protected Progress progressBy(NodeRun run, Timestamp deadline, EngineContext ctx) {
    return Progress.finishedIf(run.tracker != null && run.tracker.isComplete());
  }

  /** Called just before the run's last phase is reported. The run's step may be missing. */
  protected void ended(NodeRun run, EngineContext ctx) {}

  /** Gives a restored run an empty {@link RunTracker}, if its attempt had one. It may block. */
  public void restore(NodeRun run, Execution execution, EngineStore store) {}
}
