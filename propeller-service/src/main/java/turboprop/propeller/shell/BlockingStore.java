package turboprop.propeller.shell;

import com.google.protobuf.ByteString;
import com.google.protobuf.InvalidProtocolBufferException;
import com.google.protobuf.MessageLite;
import com.google.protobuf.Parser;
import flyteidl.core.LiteralMap;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Timer;
import io.smallrye.mutiny.Uni;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jboss.logging.Logger;
import turboprop.propeller.engine.plan.WorkflowPlan;
import turboprop.propeller.engine.run.EngineStore;
import turboprop.propeller.engine.run.EngineStore.Activity;
import turboprop.runtime.blob.BlobNotFound;
import turboprop.runtime.blob.BlobStore;
import turboprop.runtime.blob.BlobStoreUnavailable;
import turboprop.runtime.blob.Blobs;
import turboprop.runtime.config.HeapLimits;
import turboprop.runtime.machine.ContentNames;
import turboprop.v1.BlobRef;
import turboprop.v1.ExecutionRef;

/**
 * The blob store for worker threads. Executions of one workflow share its plan, and the nodes that
 * read one large value share its parsed form.
 */
record BlockingStore(
    BlobStore store,
    Blobs blobs,
    Function<String, ContentNames> namesUnder,
    ParsedBlobs<WorkflowPlan> plans,
    ParsedBlobs<LiteralMap> values,
    MeterRegistry meters)
    implements EngineStore {
  private static final Logger LOG = Logger.getLogger(BlockingStore.class);
  private static final String METRICS = "turboprop.propeller.";
  private static final String COPY_ERRORS = METRICS + "cache_err";
  private static final String OVERRUNS = METRICS + "budget_overrun";

  BlockingStore(BlobStore store, Blobs blobs, long cacheBytes, MeterRegistry meters) {
    this(
        store,
        blobs,
        prefix -> blobs.names(),
        new ParsedBlobs<>(cacheBytes),
        new ParsedBlobs<>(cacheBytes),
        meters);
    // Registered now, so that they are exported as zero before their first use.
    List.of(Activity.values()).forEach(this::timer);
    List.of(COPY_ERRORS, OVERRUNS).forEach(meters::counter);
  }

  /** The same store and caches, with writes going to this execution's folder. */
  EngineStore writingFor(ExecutionRef owner) {
    return new BlockingStore(
        store, blobs, prefix -> blobs.names().within(prefix, owner), plans, values, meters);
  }

  /** Never blocks. */
  Optional<WorkflowPlan> cachedPlan(BlobRef closure) {
    return plans.peek(closure);
  }

  @Override
  public SizeLimit sizeLimit() {
    return new SizeLimit(HeapLimits.OBJECT_BYTES, HeapLimits.PARTS);
  }

  @Override
  public ByteString read(String uri) {
    return await(() -> store.read(uri));
  }

  @Override
  public BlobRef write(ByteString content) {
    return await(() -> blobs.store(namesUnder.apply(""), content));
  }

  @Override
  public BlobRef writeForTasks(String metadataPrefix, MessageLite content) {
    return await(() -> blobs.store(namesUnder.apply(metadataPrefix), content.toByteString()));
  }

  @Override
  public <T> T parse(Parser<T> parser, String uri) {
    try {
      return HeapLimits.parse(parser, read(uri));
    } catch (InvalidProtocolBufferException e) {
      throw new Corrupt(uri, e);
    }
  }

  @Override
  public WorkflowPlan plan(BlobRef closure) {
    return plans.get(closure, EngineStore.super::plan);
  }

  @Override
  public LiteralMap values(BlobRef blob) {
    return values.get(blob, EngineStore.super::values);
  }

  @Override
  public <T> T timed(Activity activity, Supplier<T> work) {
    Timer.Sample sample = Timer.start();
    T result = work.get();
    sample.stop(timer(activity));
    return result;
  }

  @Override
  public void copyFailed(RuntimeException cause) {
    meters.counter(COPY_ERRORS).increment();
    LOG.warnf("Doing without the stored copy of a dynamic graph: %s", cause.getMessage());
  }

  @Override
  public void budgetOverrun() {
    meters.counter(OVERRUNS).increment();
  }

  private Timer timer(Activity activity) {
    return meters.timer(METRICS + activity.name().toLowerCase(Locale.ROOT));
  }

  private static <T> T await(Supplier<Uni<T>> call) {
    try {
      return call.get().await().indefinitely();
    } catch (BlobStoreUnavailable e) {
      throw new Unavailable(e);
    } catch (BlobNotFound | IllegalArgumentException e) {
      throw new Missing(String.valueOf(e.getMessage()));
    }
  }
}
