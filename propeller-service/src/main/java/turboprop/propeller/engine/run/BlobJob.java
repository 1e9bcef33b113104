package turboprop.propeller.engine.run;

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
 * The engine's only side effect: a pure function of some blobs, and what to do with its result. A
 * job is not stored. After a restart its run is advanced again, and starts a new one.
 *
 * <p>The function may run on any thread, so it must capture immutable values only.
 */
public final class BlobJob<R> {

  private static final class BlobNeeded extends RuntimeException {
    BlobNeeded() {
      super(null, null, false, false);
    }
  }

  private static final EngineStore NO_BLOBS =
      new EngineStore() {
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
  private final NodeRun run;
  private final Function<EngineStore, R> job;
  private final BiConsumer<R, EngineContext> next;
  private volatile boolean abandoned;

  BlobJob(
      ExecutionRef execution,
      NodeRun run,
      Function<EngineStore, R> job,
      BiConsumer<R, EngineContext> next) {
    this.execution = execution;
    this.run = run;
    this.job = job;
    this.next = next;
  }

  /** The execution that owns the blobs that the job writes. */
  public ExecutionRef execution() {
    return execution;
  }

  /** Whether the run has stopped waiting, so the job need not be retried. Any thread may ask. */
  public boolean isAbandoned() {
    return abandoned;
  }

  void abandon() {
    abandoned = true;
  }

  /**
   * Runs the job, and returns what to do with its result on the partition's thread. A permanent
   * error fails the run.
   *
   * @throws EngineStore.Unavailable if it should be tried again later
   */
  public Consumer<EngineContext> perform(EngineStore store) {
    Consumer<EngineContext> outcome = outcome(store);
    return ctx -> {
      // The run no longer waits for this job if it has been stopped or restored meanwhile.
      if (ctx.execution().jobs.remove(run, this)) {
        outcome.accept(ctx);
      }
    };
  }

  /** The outcome, if the job turns out to need no blob. */
  Optional<Consumer<EngineContext>> tryInline() {
    try {
      return Optional.of(outcome(NO_BLOBS));
    } catch (BlobNeeded e) {
      return Optional.empty();
    }
  }

  private Consumer<EngineContext> outcome(EngineStore store) {
    try {
      R result = job.apply(store);
      return ctx -> next.accept(result, ctx);
    } catch (BlobNeeded | EngineStore.Unavailable notYet) {
      throw notYet;
    } catch (RuntimeException | AssertionError | LinkageError | VirtualMachineError e) {
      RunFailure failure = RunFailures.of(e);
      return ctx -> RunLifecycle.fail(run, failure, ctx);
    }
  }
}
