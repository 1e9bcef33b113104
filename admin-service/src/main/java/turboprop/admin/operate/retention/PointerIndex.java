package turboprop.admin.operate.retention;

import com.google.protobuf.ByteString;
import io.vertx.core.buffer.Buffer;
import io.vertx.mutiny.sqlclient.Row;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Consumer;
import turboprop.admin.base.rows.Columns;
import turboprop.admin.base.rows.Stored;
import turboprop.admin.history.cache.CacheRequests;
import turboprop.admin.store.ExecutionRetentionSql;
import turboprop.admin.store.RetentionTables;
import turboprop.state.v1.Launch;
import turboprop.v1.ExecutionAccepted;
import turboprop.v1.Transition;

/**
 * Records which executions, cache entries and registered entities point to which execution's data.
 * Each transition is searched once. A cache entry's pointers come from the transition that wrote
 * it.
 */
final class PointerIndex {
  private static final int BATCH = 1000;

  /** The holder of what registered entities point to. No execution has this id. */
  private static final long CATALOG = 0;

  private record HeldPointer(DataPointer pointer, long holder, String cacheKey) {}

  private final BlockingSql sql;
  private final PointerTracer tracer;
  private final List<CatalogScan> catalog;
  private final Set<HeldPointer> unsaved = new HashSet<>();

  PointerIndex(BlockingSql sql, PointerTracer tracer, List<CatalogScan> catalog) {
    this.sql = sql;
    this.tracer = tracer;
    this.catalog = catalog;
  }

  /**
   * The pointers that a kept execution, a cache entry or the catalog has into these deleted
   * executions.
   *
   * <p>It scans twice. During one scan, a pointer can be copied to a holder that was already
   * scanned, from one that is then deleted. The second scan finds the copy.
   */
  Set<DataPointer> heldIn(List<String> uids) {
    Set<DataPointer> held = new HashSet<>();
    for (int look = 0; look < 2; look++) {
      scanSignals();
      scanKept();
      scanDeleted();
      catalog.forEach(scan -> scan.advance(tracer, this::keepForGood));
      sql.run(ExecutionRetentionSql.HELD_POINTERS, uids, CATALOG)
          .forEach(row -> held.add(new DataPointer(row.getString("uid"), row.getString("part"))));
    }
    return held;
  }

  private void keepForGood(Set<DataPointer> pointers) {
    pointers.forEach(pointer -> add(new HeldPointer(pointer, CATALOG, "")));
    save();
  }

  /** A signal's value is in no transition until its gate has passed it on. */
  private void scanSignals() {
    List<Row> page = sql.run(ExecutionRetentionSql.SIGNAL_VALUES, 0L, Buffer.buffer());
    while (!page.isEmpty()) {
      page.forEach(row -> tracer.trace(bytes(row, "value"), new HashSet<>(), foreignTo(row)));
      Row last = page.get(page.size() - 1);
      Buffer digest = last.getBuffer("digest").getDelegate();
      page = sql.run(ExecutionRetentionSql.SIGNAL_VALUES, last.getLong("id"), digest);
    }
    save();
  }

  private Consumer<DataPointer> foreignTo(Row execution) {
    return pointer -> {
      if (!pointer.uid().equals(execution.getString("uid"))) {
        add(new HeldPointer(pointer, execution.getLong("id"), ""));
      }
    };
  }

  private static ByteString bytes(Row row, String column) {
    return ByteString.copyFrom(row.getBuffer(column).getBytes());
  }

  private void scanKept() {
    long newest = sql.run(ExecutionRetentionSql.NEWEST_ID).get(0).getLong(0);
    List<Row> page = sql.run(ExecutionRetentionSql.UNSCANNED, 0L, newest);
    while (!page.isEmpty()) {
      page.forEach(this::scanKept);
      save();
      sql.write(
          Columns.of(page)
              .longs(row -> row.getLong("id"))
              .longs(row -> row.getLong("last_sequence"))
              .flags(row -> row.getBoolean("ended")),
          ExecutionRetentionSql.MARK_SCANNED);
      long after = page.get(page.size() - 1).getLong("id");
      page = sql.run(ExecutionRetentionSql.UNSCANNED, after, newest);
    }
  }

  private void scanKept(Row execution) {
    long id = execution.getLong("id");
    Consumer<DataPointer> foreign = foreignTo(execution);
    if (execution.getLong("scanned") < 0) {
      ExecutionAccepted accepted =
          Stored.message(execution, "launch", Launch.parser()).getAccepted();
      ByteString inputs = bytes(execution, "inputs");
      tracer.trace(inputs.concat(accepted.getRecovery().toByteString()), new HashSet<>(), foreign);
    }
    readNews(
        execution,
        page -> {
          Set<String> opened = new HashSet<>();
          page.forEach(transition -> tracer.trace(transition.toByteString(), opened, foreign));
          addCacheWrites(id, page);
          if (!execution.getBoolean("ended")) {
            addReader(id, page);
          }
        });
  }

  /** What a deleted execution points to no longer counts, but the entries that it wrote stay. */
  private void scanDeleted() {
    for (var page = sql.run(RetentionTables.UNSCANNED);
        page.size() > 0;
        page = sql.run(RetentionTables.UNSCANNED)) {
      page.forEach(row -> readNews(row, news -> addCacheWrites(row.getLong("id"), news)));
      save();
      sql.write(Columns.of(page).longs(row -> row.getLong("id")), RetentionTables.MARK_SCANNED);
    }
  }

  private void readNews(Row execution, Consumer<List<Transition>> reader) {
    TransitionPages.read(
        sql,
        execution.getLong("id"),
        execution.getLong("scanned"),
        execution.getLong("last_sequence"),
        reader);
  }

  private void addCacheWrites(long writer, List<Transition> page) {
    page.stream()
        .filter(Transition::hasCacheWriteRequested)
        .map(Transition::getCacheWriteRequested)
        .forEach(
            write ->
                tracer.trace(
                    write.getOutputs().toByteString(),
                    new HashSet<>(),
                    pointer -> add(new HeldPointer(pointer, writer, write.getKey()))));
  }

  private void addReader(long reader, List<Transition> page) {
    List<String> keys =
        page.stream()
            .filter(Transition::hasCacheLookupRequested)
            .map(Transition::getCacheLookupRequested)
            .flatMap(CacheRequests::keysOf)
            .toList();
    sql.write(Columns.of(keys).texts(key -> key).and(reader), RetentionTables.ADD_READER);
  }

  private void add(HeldPointer entry) {
    unsaved.add(entry);
    if (unsaved.size() >= BATCH) {
      save();
    }
  }

  private void save() {
    sql.write(
        Columns.of(unsaved)
            .texts(entry -> entry.pointer().uid())
            .texts(entry -> entry.pointer().part())
            .longs(HeldPointer::holder)
            .texts(HeldPointer::cacheKey),
        RetentionTables.ADD_POINTERS);
    unsaved.clear();
  }
}
