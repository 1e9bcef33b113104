package turboprop.runtime.partition.store;

import com.google.protobuf.ByteString;
import com.google.protobuf.InvalidProtocolBufferException;
import com.google.protobuf.UnsafeByteOperations;
import io.micrometer.core.instrument.Counter;
import io.micrometer.core.instrument.MeterRegistry;
import io.smallrye.mutiny.Multi;
import io.smallrye.mutiny.Uni;
import io.vertx.mutiny.sqlclient.Pool;
import io.vertx.mutiny.sqlclient.Row;
import io.vertx.mutiny.sqlclient.RowSet;
import io.vertx.mutiny.sqlclient.Tuple;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Function;
import java.util.function.Supplier;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import turboprop.runtime.consumer.BadRecord;
import turboprop.runtime.consumer.SetAsideRecords;
import turboprop.runtime.database.DatabaseFailures;
import turboprop.runtime.thread.OwnerThread;
import turboprop.state.v1.OutgoingBatch;

/**
 * The runtime's SQL. Each call is one statement that is safe to repeat, and is repeated until
 * PostgreSQL answers it. Answers arrive on the owner's thread.
 */
public final class PartitionStore {
  private static final String USE_POSTGRESQL = "use PostgreSQL";

  /** What the trigger on {@code partitions} raises when the commits before this one are gone. */
  private static final String COMMITS_LOST = "TP001";

  /** Raises the epoch to at least the time, so that it is new even if an earlier claim was lost. */
  private static final String CLAIM =
      """
      insert into @.partitions as stored (partition, epoch, guarded_epoch, serial, offsets)
      values ($1, $2, $2, $3, case when $3::bigint > 0 then $4::text::jsonb else '{}' end)
      on conflict (partition) do update set
        epoch = greatest(stored.epoch + 1, $2), guarded_epoch = greatest(stored.epoch + 1, $2),
        serial = greatest(stored.serial, $3),
        offsets = case when stored.serial < $3 then stored.offsets || excluded.offsets
                       else stored.offsets end
      returning epoch, serial, offsets""";

  private static final String FIRST_ROWS =
      """
      select wanted.entity, name, value from unnest($1::text[]) wanted (entity), lateral (
        select name, value from @.entity_rows where entity = wanted.entity
        order by name limit $2) page""";

  private static final String SET_ASIDE =
      "insert into @.set_aside select topic, partition, \"offset\", value, cause";

  private static final String COMMIT =
      """
      select @.commit_batch($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13, $14, $15, $16,
                            $17, $18) as fenced""";

  private static final String COMMIT_WITH_DEFERRALS =
      "with batch as materialized ("
          + COMMIT
          + """
          ),
          added as (
            insert into @.deferred
            select added.* from batch, unnest($19::int[], $20::bigint[], $21::int[], $22::text[],
              $23::text[], $24::bigint[], $25::text[], $26::bytea[]) added (partition, serial)
            -- This sees the partition as it was before, so a repeat of the commit adds nothing.
            join @.partitions p on p.partition = added.partition and p.serial < added.serial
            where cardinality(fenced) = 0 on conflict do nothing),
          decided as (
            delete from @.deferred where (partition, serial, position) in (
              select decided.* from batch, unnest($27::int[], $28::bigint[], $29::int[]) decided
              where cardinality(fenced) = 0))
          select fenced from batch""";

  /** A partition's row. */
  public record PartitionVersion(long epoch, long serial) {}

  /**
   * @param stale the partitions that have to be claimed again. Unless there are none, this try
   *     wrote nothing
   * @param wasRepeated whether an earlier try went unanswered
   */
  public record CommitResult(Set<Integer> stale, boolean wasRepeated) {}

  /** Everything that a new owner loads about a partition. */
  public record ClaimedPartition(
      int partition,
      long epoch,
      long serial,
      Map<String, Long> offsets,
      LostCommits lost,
      Map<DeferredRecord.Id, String> deferred,
      List<String> busyEntities,
      List<PartitionTimers.Timer> timers,
      NavigableMap<Long, OutgoingBatch> unsent) {}

  private final Pool pool;
  private final OwnerThread thread;
  private final String schema;
  private final SetAsideRecords setAside;
  private final String selectRows;
  private final String commitBatch;
  private final String commitWithDeferrals;

  public PartitionStore(Pool pool, String schema, OwnerThread thread, MeterRegistry meters) {
    this.pool = pool;
    this.thread = thread;
    this.schema = '"' + schema.replace("\"", "\"\"") + '"';
    Counter count = meters.counter("turboprop.runtime.set.aside", "service", thread.service());
    setAside = new SetAsideRecords(sql(SET_ASIDE), count);
    selectRows = sql(FIRST_ROWS);
    commitBatch = sql(COMMIT);
    commitWithDeferrals = sql(COMMIT_WITH_DEFERRALS);
  }

  /**
   * Raises the epoch, and then reads the partition, which earlier owners can no longer change. If
   * PostgreSQL is behind the {@code known} commit, the first statement also stores the {@link
   * LostCommits}.
   */
  public Uni<ClaimedPartition> claim(int partition, LastCommit known) {
    String ifLost = LostCommits.upTo(known).toJsonWith(Map.of());
    Tuple id = Tuple.of(partition);
    return query(
            sql(CLAIM), Tuple.of(partition, System.currentTimeMillis(), known.serial(), ifLost))
        .map(raised -> newClaim(partition, raised.iterator().next()))
        .call(claim -> readDeferred(id).invoke(claim.deferred()::putAll))
        .call(claim -> readBusyEntities(id).invoke(claim.busyEntities()::addAll))
        .call(claim -> readTimers(id).invoke(claim.timers()::addAll))
        .call(claim -> readOutbox(id).invoke(claim.unsent()::putAll));
  }

  /** Up to {@code limit} rows of each entity that has any: by entity, then in order by name. */
  public Uni<Map<String, Map<String, ByteString>>> firstRowsOf(List<String> entities, int limit) {
    return query(selectRows, Tuple.of(entities.toArray(String[]::new), (long) limit))
        .map(
            found -> {
              Map<String, Map<String, ByteString>> rows = new HashMap<>();
              for (Row row : found) {
                rows.computeIfAbsent(row.getString(0), entity -> new LinkedHashMap<>())
                    .put(row.getString(1), bytes(row, 2));
              }
              return rows;
            });
  }

  /** In PostgreSQL's order of names, which is not quite Java's. */
  public Uni<Map<String, ByteString>> rowsAfter(String entity, String name, int limit) {
    String select =
        "select name, value from @.entity_rows where entity = $1 and name > $2 order by name limit $3";
    return query(sql(select), Tuple.of(entity, name, (long) limit))
        .map(rows -> toMap(rows, row -> row.getString(0), row -> bytes(row, 1)));
  }

  public Uni<Map<DeferredRecord.Id, ConsumerRecord<String, byte[]>>> deferred(
      int partition, List<DeferredRecord.Id> ids) {
    String select =
        """
        select serial, position, topic, "offset", key, value from @.deferred
        where partition = $1 and (serial, position) in (select * from unnest($2::bigint[], $3::int[]))""";
    Tuple arguments =
        Tuple.of(partition)
            .addArrayOfLong(ids.stream().map(DeferredRecord.Id::serial).toArray(Long[]::new))
            .addArrayOfInteger(
                ids.stream().map(DeferredRecord.Id::position).toArray(Integer[]::new));
    return query(sql(select), arguments).map(rows -> byId(rows, row -> record(partition, row)));
  }

  /** Fails with {@link WriteRejected} if the fault lies in the batch's data. */
  public Uni<CommitResult> commit(
      Set<Integer> partitions, Tuple arguments, boolean changesDeferred) {
    AtomicBoolean repeated = new AtomicBoolean();
    return thread
        .retryingOutages(
            failure -> !DatabaseFailures.isFaultOfTheData(failure),
            USE_POSTGRESQL,
            () ->
                once(changesDeferred ? commitWithDeferrals : commitBatch, arguments)
                    .map(rows -> Set.of(rows.iterator().next().getArrayOfIntegers(0)))
                    .onFailure(PartitionStore::areCommitsLost)
                    .recoverWithItem(partitions),
            () -> repeated.set(true))
        .onFailure()
        .transform(WriteRejected::new)
        .map(stale -> new CommitResult(stale, repeated.get()));
  }

  /** By partition. */
  public Uni<Map<Integer, PartitionVersion>> versions() {
    return query(sql("select partition, epoch, serial from @.partitions"), Tuple.tuple())
        .map(rows -> toMap(rows, row -> row.getInteger(0), PartitionStore::version));
  }

  public Uni<Void> setAside(List<BadRecord> records) {
    if (records.isEmpty()) {
      return Uni.createFrom().voidItem();
    }
    setAside.report(records, null);
    return Multi.createFrom()
        .iterable(records)
        .call(bad -> retrying(() -> setAside.store(pool, bad)))
        .onItem()
        .ignoreAsUni();
  }

  /** Deletes and returns up to {@code limit} expired tombstones. Old set-aside records go too. */
  public Uni<List<String>> purge(Collection<Integer> partitions, long nowMillis, int limit) {
    String delete =
        """
        with expired as (
          delete from @.standings where expires_millis < $2 and entity = any (array(
            select entity from @.standings where partition = any ($1) and expires_millis < $2 limit $3))
          returning entity),
        their_rows as (delete from @.entity_rows where entity = any (array(select entity from expired))),
        their_records as (delete from @.deferred where entity = any (array(select entity from expired))),
        old_garbage as (delete from @.set_aside where at < now() - interval '30 days')
        select entity from expired""";
    return query(sql(delete), Tuple.of(partitions.toArray(Integer[]::new), nowMillis, limit))
        .map(rows -> list(rows, row -> row.getString(0)));
  }

  private static ClaimedPartition newClaim(int partition, Row row) {
    Map<String, Long> offsets = new HashMap<>();
    row.getJsonObject(2)
        .forEach(entry -> offsets.put(entry.getKey(), ((Number) entry.getValue()).longValue()));
    LostCommits lost = LostCommits.takeFrom(offsets);
    return new ClaimedPartition(
        partition,
        row.getLong(0),
        row.getLong(1),
        offsets,
        lost,
        new LinkedHashMap<>(),
        new ArrayList<>(),
        new ArrayList<>(),
        new TreeMap<>());
  }

  /** The entity of each deferred record, in order. */
  private Uni<Map<DeferredRecord.Id, String>> readDeferred(Tuple partition) {
    String select =
        "select serial, position, entity from @.deferred where partition = $1 order by 1, 2";
    return query(sql(select), partition).map(rows -> byId(rows, row -> row.getString(2)));
  }

  private static <T> Map<DeferredRecord.Id, T> byId(RowSet<Row> rows, Function<Row, T> read) {
    return toMap(rows, row -> new DeferredRecord.Id(row.getLong(0), row.getInteger(1)), read);
  }

  /** Keeps the order of the rows. */
  static <K, V> Map<K, V> toMap(RowSet<Row> rows, Function<Row, K> key, Function<Row, V> value) {
    Map<K, V> values = new LinkedHashMap<>();
    rows.forEach(row -> values.put(key.apply(row), value.apply(row)));
    return values;
  }

  private static PartitionVersion version(Row row) {
    return new PartitionVersion(row.getLong(1), row.getLong(2));
  }

  private static ConsumerRecord<String, byte[]> record(int partition, Row row) {
    byte[] value = row.getDelegate().getBuffer(5).getBytes();
    return new ConsumerRecord<>(
        row.getString(2), partition, row.getLong(3), row.getString(4), value);
  }

  private static boolean areCommitsLost(Throwable failure) {
    return DatabaseFailures.hasState(failure, COMMITS_LOST);
  }

  private Uni<List<String>> readBusyEntities(Tuple partition) {
    String select =
        "select entity from @.standings where partition = $1 and expires_millis is null";
    return query(sql(select), partition).map(rows -> list(rows, row -> row.getString(0)));
  }

  private Uni<List<PartitionTimers.Timer>> readTimers(Tuple partition) {
    return query(
            sql("select entity, name, due_millis from @.timers where partition = $1"), partition)
        .map(
            rows ->
                list(
                    rows,
                    r -> new PartitionTimers.Timer(r.getString(0), r.getString(1), r.getLong(2))));
  }

  private Uni<Map<Long, OutgoingBatch>> readOutbox(Tuple partition) {
    return query(sql("select serial, records from @.outbox where partition = $1"), partition)
        .map(rows -> toMap(rows, row -> row.getLong(0), row -> parse(bytes(row, 1))));
  }

  private Uni<RowSet<Row>> query(String statement, Tuple arguments) {
    return retrying(() -> once(statement, arguments));
  }

  private <T> Uni<T> retrying(Supplier<Uni<T>> call) {
    return thread.retryingOutages(anyFailure -> true, USE_POSTGRESQL, call, () -> {});
  }

  private Uni<RowSet<Row>> once(String statement, Tuple arguments) {
    return pool.preparedQuery(statement).execute(arguments);
  }

  private String sql(String template) {
    return template.replace("@", schema);
  }

  private static OutgoingBatch parse(ByteString stored) {
    try {
      return OutgoingBatch.parseFrom(stored);
    } catch (InvalidProtocolBufferException e) {
      throw new IllegalStateException("Cannot read a row of the outbox", e);
    }
  }

  private static ByteString bytes(Row row, int column) {
    return UnsafeByteOperations.unsafeWrap(row.getDelegate().getBuffer(column).getBytes());
  }

  static <T> List<T> list(RowSet<Row> rows, Function<Row, T> read) {
    List<T> values = new ArrayList<>(rows.size());
    rows.forEach(row -> values.add(read.apply(row)));
    return values;
  }
}
