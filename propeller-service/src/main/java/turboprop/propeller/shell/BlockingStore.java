package turboprop.propeller.shell;

import com.google.protobuf.ByteString;
import com.google.protobuf.InvalidProtocolBufferException;
import com.google.protobuf.Parser;
import flyteidl.core.LiteralMap;
import io.micrometer.core.instrument.Counter;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Timer;
import io.smallrye.mutiny.Uni;
import java.util.EnumMap;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Supplier;
import org.jboss.logging.Logger;
import turboprop.propeller.engine.Store;
import turboprop.propeller.engine.plan.Plan;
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
final class BlockingStore implements Store {
  private static final Logger LOG = Logger.getLogger(BlockingStore.class);

  private final BlobStore store;
  private final Blobs blobs;
  private final ContentNames names;
  private final ParsedBlobs<Plan> plans;
  private final ParsedBlobs<LiteralMap> values;
  private final Map<Activity, Timer> timers;
  private final Counter copyErrors;
  private final Counter overruns;

  BlockingStore(BlobStore store, Blobs blobs, long cacheBytes, MeterRegistry meters) {
    this.store = store;
    this.blobs = blobs;
    names = blobs.names();
    timers = new EnumMap<>(Activity.class);
    plans = new ParsedBlobs<>(cacheBytes);
    values = new ParsedBlobs<>(cacheBytes);
    for (Activity activity : Activity.values()) {
      String name = "turboprop.propeller." + activity.name().toLowerCase(Locale.ROOT);
      timers.put(activity, meters.timer(name));
    }
    copyErrors = meters.counter("turboprop.propeller.cache_err");
    overruns = meters.counter("turboprop.propeller.budget_overrun");
  }

  private BlockingStore(BlockingStore shared, ContentNames names) {
    this.names = names;
    store = shared.store;
    blobs = shared.blobs;
    plans = shared.plans;
    values = shared.values;
    timers = shared.timers;
    copyErrors = shared.copyErrors;
    overruns = shared.overruns;
  }

  /** The same store and caches, with writes going to this execution's folder. */
  Store writingFor(ExecutionRef owner) {
    return new BlockingStore(this, blobs.names().within(owner));
  }

  /** Never blocks. */
  Optional<Plan> cachedPlan(BlobRef closure) {
    return plans.peek(closure);
  }

  @Override
  public Room room() {
    return new Room(HeapLimits.OBJECT_BYTES, HeapLimits.PARTS);
  }

  @Override
  public ByteString read(String uri) {
    return await(() -> store.read(uri));
  }

  @Override
  public BlobRef write(ByteString content) {
    return await(() -> blobs.store(names, content));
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
  public Plan plan(BlobRef closure) {
    return plans.get(closure, Store.super::plan);
  }

  @Override
  public LiteralMap values(BlobRef blob) {
    return values.get(blob, Store.super::values);
  }

  @Override
  public <T> T timed(Activity activity, Supplier<T> work) {
    Timer.Sample sample = Timer.start();
    T result = work.get();
    sample.stop(Objects.requireNonNull(timers.get(activity)));
    return result;
  }

  @Override
  public void copyFailed(RuntimeException cause) {
    copyErrors.increment();
    LOG.warnf("Doing without the stored copy of a dynamic graph: %s", cause.getMessage());
  }

  @Override
  public void budgetOverrun() {
    overruns.increment();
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
