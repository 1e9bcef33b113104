package turboprop.runtime.machine;

import com.google.protobuf.ByteString;
import com.google.protobuf.MessageLite;
import flyteidl.core.LiteralMap;
import java.nio.charset.StandardCharsets;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import turboprop.state.v1.Outgoing;
import turboprop.v1.BlobRef;
import turboprop.v1.Data;
import turboprop.v1.ExecutionRef;

/**
 * What should happen to one entity, gathered over all its events in a batch. The runtime flushes
 * the blobs, commits rows, timers and records together, and only then performs the effects.
 *
 * <p>Whatever PostgreSQL or Kafka would refuse is refused here, where it fails one entity instead
 * of blocking a partition.
 *
 * @param <F> the side effects that can be asked for
 */
public final class Decision<F> {
  /** Well within what a PostgreSQL index entry holds, together with the entity's id. */
  public static final int MAX_NAME_BYTES = 1024;

  private final Instant now;
  private final ContentNames contentNames;
  private final Map<String, Optional<MessageLite>> rows = new LinkedHashMap<>();
  private final Map<String, Optional<Instant>> timers = new LinkedHashMap<>();
  private final Map<String, ByteString> blobs = new LinkedHashMap<>();
  private final List<Outgoing> records = new ArrayList<>();
  private final List<F> effects = new ArrayList<>();
  private boolean cleared;
  private long outputBytes;

  public Decision(Instant now, ContentNames contentNames) {
    this.now = now;
    this.contentNames = contentNames;
  }

  /** When the batch was started. This is the only clock that a machine has. */
  public Instant now() {
    return now;
  }

  /** Only the last value of a row in a batch is serialized and written. */
  public void put(String row, MessageLite value) {
    rows.put(storable(row), Optional.of(value));
  }

  public void delete(String row) {
    rows.put(storable(row), Optional.empty());
  }

  /** Deletes all of the entity's rows and timers. Those set afterwards stay. */
  public void clear() {
    cleared = true;
    rows.clear();
    timers.clear();
  }

  /** Replaces the entity's timer of that name. */
  public void setTimer(String timer, Instant dueAt) {
    timers.put(storable(timer), Optional.of(dueAt));
  }

  public void cancelTimer(String timer) {
    timers.put(storable(timer), Optional.empty());
  }

  public void publish(Outgoing record) {
    records.add(Records.withinLimit(record));
    outputBytes += record.getSerializedSize();
  }

  /** The blob is in the store before anything that mentions it is committed. */
  public BlobRef store(ExecutionRef owner, ByteString content) {
    BlobRef ref = contentNames.within(owner).of(content);
    blobs.put(ref.getUri(), content);
    outputBytes += content.size();
    return ref;
  }

  /** Returns small values inline. Stores larger ones as a blob, and returns a reference. */
  public Data carry(ExecutionRef owner, LiteralMap values) {
    return Records.fitsInline(values)
        ? Data.newBuilder().setInline(values).build()
        : Data.newBuilder().setBlob(store(owner, values.toByteString())).build();
  }

  public void perform(F effect) {
    effects.add(effect);
  }

  /** Whether all stored rows and timers are deleted before this decision's own are applied. */
  public boolean cleared() {
    return cleared;
  }

  /** By name; an empty value deletes. */
  public Map<String, Optional<MessageLite>> rows() {
    return Collections.unmodifiableMap(rows);
  }

  /** By name; an empty value cancels. */
  public Map<String, Optional<Instant>> timers() {
    return Collections.unmodifiableMap(timers);
  }

  /** By URI. */
  public Map<String, ByteString> blobs() {
    return Collections.unmodifiableMap(blobs);
  }

  public List<Outgoing> records() {
    return Collections.unmodifiableList(records);
  }

  public List<F> effects() {
    return Collections.unmodifiableList(effects);
  }

  /** The size of the records and blobs so far. */
  public long outputBytes() {
    return outputBytes;
  }

  /** Checks that PostgreSQL can index the id of an entity, or the name of a row or timer. */
  public static String storable(String name) {
    if (name.indexOf('\0') >= 0) {
      throw new IllegalArgumentException("Cannot store a name with a NUL character");
    }
    if (name.getBytes(StandardCharsets.UTF_8).length > MAX_NAME_BYTES) {
      throw new IllegalArgumentException(
          "Cannot store the name '%.60s...': it is over %d bytes".formatted(name, MAX_NAME_BYTES));
    }
    return name;
  }
}
