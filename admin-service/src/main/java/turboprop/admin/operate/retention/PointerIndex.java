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
import turboprop.state.v1.Launch;
import turboprop.v1.ExecutionAccepted;
import turboprop.v1.Transition;

/**
 * Who points to whose data. Each transition is searched once. A cache entry's pointers are taken
 * from the transition that wrote it.
 */
final class PointerIndex {
  private static final int BATCH = 1000;

  /** The holder of what registered entities point to. No execution has this id. */
  private static final long CATALOG = 0;

  private static final String NEWEST = "select coalesce(max(id), 0) from admin.executions";

  private static final String KEPT =
      """
      select id, uid, scanned, last_sequence, ended, inputs, launch from admin.executions
      where not scanned_whole and id > $1 and id <= $2 and (ended or scanned < last_sequence)
      order by id limit 100
      """;

  private static final String KEPT_PROGRESS =
      """
      with locked as (
        select id from admin.executions where id = any($1) order by id for no key update),
      news as (select * from unnest($1::bigint[], $2::bigint[], $3::boolean[]) u (id, last, ended)),
      answered as (
        delete from admin.cache_readers where execution_id in (select id from news where ended))
      update admin.executions e set scanned = news.last, scanned_whole = news.ended
      from news join locked using (id) where e.id = news.id and e.id = any($1)
      """;

  private static final String SIGNALS =
      """
      select e.id, e.uid, s.digest, s.value
      from admin.executions e join admin.signals s on s.execution_id = e.id
      where not e.scanned_whole and s.value is not null and (e.id, s.digest) > ($1, $2)
      order by e.id, s.digest limit 100
      """;
  private static final String DELETED =
      """
      select id, scanned, last_sequence from admin.deleted_executions
      where scanned < last_sequence order by id limit 100
      """;

  private static final String DELETED_PROGRESS =
      "update admin.deleted_executions set scanned = last_sequence where id = any($1)";

  private static final String ADD =
      """
      insert into admin.data_pointers (uid, part, holder_id, cache_key)
      select * from unnest($1::text[], $2::text[], $3::bigint[], $4::text[]) on conflict do nothing
      """;

  private static final String ADD_READER =
      """
      insert into admin.cache_readers (key, execution_id)
      select *, $2::bigint from unnest($1::text[]) on conflict do nothing
      """;

  private static final String HELD =
      """
      select distinct uid, part from admin.data_pointers p
      where uid = any($1) and case
        when holder_id = $2 then true
        when cache_key = '' then exists (select from admin.executions where id = p.holder_id)
        else exists (select from admin.cache_entries
                     where key = p.cache_key and coalesce(writer_id, p.holder_id) = p.holder_id)
          or exists (select from admin.cache_readers r
                     join admin.executions e on e.id = r.execution_id where r.key = p.cache_key)
        end
      """;

  private record Entry(DataPointer pointer, long holder, String cacheKey) {}

  private final BlockingSql sql;
  private final PointerTracer tracer;
  private final List<CatalogScan> catalog;
  private final Set<Entry> unsaved = new HashSet<>();

  PointerIndex(BlockingSql sql, PointerTracer tracer, List<CatalogScan> catalog) {
    this.sql = sql;
    this.tracer = tracer;
    this.catalog = catalog;
  }

  /**
   * The pointers that a kept execution, a cache entry or the catalog has into these deleted
   * executions.
   *
   * <p>It looks twice. During one look, a pointer can pass from a holder that then goes to one that
   * was searched already. The new holder's evidence is stored by then, so the next look finds it.
   */
  Set<DataPointer> heldIn(List<String> uids) {
    Set<DataPointer> held = new HashSet<>();
    for (int look = 0; look < 2; look++) {
      scanSignals();
      scanKept();
      scanDeleted();
      catalog.forEach(scan -> scan.advance(sql, tracer, this::keepForGood));
      sql.run(HELD, uids.toArray(String[]::new), CATALOG)
          .forEach(row -> held.add(new DataPointer(row.getString("uid"), row.getString("part"))));
    }
    return held;
  }

  private void keepForGood(Set<DataPointer> pointers) {
    pointers.forEach(pointer -> add(new Entry(pointer, CATALOG, "")));
    save();
  }

  /** A signal's value is in no transition until its gate has passed it on. */
  private void scanSignals() {
    List<Row> page = Stored.all(sql.run(SIGNALS, 0L, Buffer.buffer()), row -> row);
    while (!page.isEmpty()) {
      page.forEach(row -> tracer.trace(bytes(row, "value"), new HashSet<>(), foreignTo(row)));
      Row last = page.get(page.size() - 1);
      Buffer digest = last.getBuffer("digest").getDelegate();
      page = Stored.all(sql.run(SIGNALS, last.getLong("id"), digest), row -> row);
    }
    save();
  }

  private Consumer<DataPointer> foreignTo(Row execution) {
    return pointer -> {
      if (!pointer.uid().equals(execution.getString("uid"))) {
        add(new Entry(pointer, execution.getLong("id"), ""));
      }
    };
  }

  private static ByteString bytes(Row row, String column) {
    return ByteString.copyFrom(row.getBuffer(column).getBytes());
  }

  private void scanKept() {
    long newest = sql.run(NEWEST).iterator().next().getLong(0);
    List<Row> page = Stored.all(sql.run(KEPT, 0L, newest), row -> row);
    while (!page.isEmpty()) {
      page.forEach(this::scanKept);
      save();
      sql.write(
          Columns.of(page)
              .longs(row -> row.getLong("id"))
              .longs(row -> row.getLong("last_sequence"))
              .flags(row -> row.getBoolean("ended")),
          KEPT_PROGRESS);
      long after = page.get(page.size() - 1).getLong("id");
      page = Stored.all(sql.run(KEPT, after, newest), row -> row);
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
    for (var page = sql.run(DELETED); page.size() > 0; page = sql.run(DELETED)) {
      page.forEach(row -> readNews(row, news -> addCacheWrites(row.getLong("id"), news)));
      save();
      sql.write(
          Columns.of(Stored.all(page, row -> row.getLong("id"))).longs(id -> id), DELETED_PROGRESS);
    }
  }

  private void readNews(Row execution, Consumer<List<Transition>> reader) {
    Pages.read(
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
                    pointer -> add(new Entry(pointer, writer, write.getKey()))));
  }

  private void addReader(long reader, List<Transition> page) {
    List<String> keys =
        page.stream()
            .filter(Transition::hasCacheLookupRequested)
            .map(Transition::getCacheLookupRequested)
            .flatMap(CacheRequests::keysOf)
            .toList();
    sql.write(Columns.of(keys).texts(key -> key).and(reader), ADD_READER);
  }

  private void add(Entry entry) {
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
            .longs(Entry::holder)
            .texts(Entry::cacheKey),
        ADD);
    unsaved.clear();
  }
}
