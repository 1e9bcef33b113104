package turboprop.propeller.engine;

import com.google.protobuf.ByteString;
import com.google.protobuf.MessageLite;
import java.util.Optional;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import java.util.function.Function;
import turboprop.state.v1.RunFailure;
import turboprop.v1.BlobRef;
import turboprop.v1.ExecutionRef;

/**
 * The engine's only effect: a pure function of some blobs, and what to do with its result. It is
 * not stored. After a restart the run is advanced again, and sends a new one.
 *
 * <p>The job runs on any thread, so it must capture immutable values only.
 *
 * @param <R> what the job computes
 */
public final class Errand<R> {
  /** An errand's outcome, on its way back to the execution. */
  public static final class Result implements Input {
    private final Errand<?> errand;
    private final Consumer<Turn> outcome;

    private Result(Errand<?> errand, Consumer<Turn> outcome) {
      this.errand = errand;
      this.outcome = outcome;
    }

    /** Does nothing if the run has been stopped or restored since it asked. */
    void deliver(Turn turn) {
      if (turn.execution().takeBack(errand.run, errand)) {
        outcome.accept(turn);
      }
    }
  }

  private static final class BlobNeeded extends RuntimeException {
    private static final long serialVersionUID = 1L;

    BlobNeeded() {
      super(null, null, false, false);
    }
  }

  private static final Store NO_BLOBS =
      new Store() {
        @Override
        public ByteString read(String uri) {
          throw new BlobNeeded();
        }

        @Override
        public BlobRef write(ByteString content) {
          throw new BlobNeeded();
        }

        /** Gives up before a large value is serialized, which would hold up the partition. */
        @Override
        public BlobRef write(MessageLite content) {
          throw new BlobNeeded();
        }
      };

  private final ExecutionRef execution;
  private final Run run;
  private final Function<Store, R> job;
  private final BiConsumer<R, Turn> next;
  private volatile boolean abandoned;

  Errand(ExecutionRef execution, Run run, Function<Store, R> job, BiConsumer<R, Turn> next) {
    this.execution = execution;
    this.run = run;
    this.job = job;
    this.next = next;
  }

  /** Owns the blobs that the job writes. */
  public ExecutionRef execution() {
    return execution;
  }

  /** Its run no longer waits for it, so it need not be tried again. Any thread may ask. */
  public boolean isAbandoned() {
    return abandoned;
  }

  void abandon() {
    abandoned = true;
  }

  /**
   * Does the job. Whatever goes wrong for good becomes the failure of the run.
   *
   * @throws Store.Unavailable if it should be tried again later
   */
  public Result perform(Store store) {
    return new Result(this, outcome(store));
  }

  /** The outcome, if the job turns out to need no blob. */
  Optional<Consumer<Turn>> tryInline() {
    try {
      return Optional.of(outcome(NO_BLOBS));
    } catch (BlobNeeded e) {
      return Optional.empty();
    }
  }

  private Consumer<Turn> outcome(Store store) {
    try {
      R result = job.apply(store);
      return turn -> next.accept(result, turn);
    } catch (BlobNeeded | Store.Unavailable notYet) {
      throw notYet;
    } catch (RuntimeException | AssertionError | LinkageError | VirtualMachineError e) {
      RunFailure failure = Failures.of(e);
      return turn -> Lifecycle.fail(run, failure, turn);
    }
  }
}
