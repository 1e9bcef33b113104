package turboprop.propeller.sim;

import com.google.protobuf.ByteString;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.BooleanSupplier;
import java.util.function.Supplier;
import turboprop.propeller.engine.run.EngineStore;
import turboprop.runtime.machine.ContentNames;
import turboprop.v1.BlobRef;

/** The blob store. */
public final class MemoryStore implements EngineStore {
  static final ContentNames NAMES = new ContentNames("memory://blobs");

  public final Map<String, ByteString> blobs = new HashMap<>();

  /** What the engine has measured and counted. */
  public final List<String> metrics = new ArrayList<>();

  private BooleanSupplier away = () -> false;

  public SizeLimit sizeLimit = EngineStore.super.sizeLimit();

  @Override
  public SizeLimit sizeLimit() {
    return sizeLimit;
  }

  @Override
  public ByteString read(String uri) {
    failIfAway();
    ByteString content = blobs.get(uri);
    if (content == null) {
      throw new Missing("Cannot read " + uri + ": it does not exist");
    }
    return content;
  }

  @Override
  public BlobRef write(ByteString content) {
    failIfAway();
    BlobRef ref = NAMES.of(content);
    blobs.put(ref.getUri(), content);
    return ref;
  }

  @Override
  public <T> T timed(Activity activity, Supplier<T> work) {
    T result = work.get();
    metrics.add(activity.name());
    return result;
  }

  @Override
  public void copyFailed(RuntimeException cause) {
    metrics.add("CACHE_ERR");
  }

  @Override
  public void budgetOverrun() {
    metrics.add("BUDGET_OVERRUN");
  }

  /** Does the work with a store that fails whenever {@code outage} says so. */
  <T> T unreliably(BooleanSupplier outage, Supplier<T> work) {
    away = outage;
    try {
      return work.get();
    } finally {
      away = () -> false;
    }
  }

  private void failIfAway() {
    if (away.getAsBoolean()) {
      throw new Unavailable(new IllegalStateException("The store is away"));
    }
  }
}
