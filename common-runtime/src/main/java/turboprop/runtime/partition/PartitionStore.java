package turboprop.runtime.partition;

import com.google.protobuf.ByteString;
import com.google.protobuf.InvalidProtocolBufferException;
import com.google.protobuf.UnsafeByteOperations;
import io.smallrye.mutiny.Uni;
import io.vertx.core.buffer.Buffer;
import io.vertx.mutiny.sqlclient.Pool;
import io.vertx.mutiny.sqlclient.Row;
import io.vertx.mutiny.sqlclient.RowSet;
import io.vertx.mutiny.sqlclient.Tuple;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Function;
import turboprop.runtime.database.DatabaseFailures;
import turboprop.state.v1.OutgoingBatch;

/**
 * The runtime's SQL. Each call is one statement that is safe to repeat, and is repeated until
 * PostgreSQL answers it. Answers arrive on the owner's thread.
 */
final class PartitionStore {
  private static final String USE_POSTGRESQL = "use PostgreSQL";

  /**
   * @param stale the partitions with a newer epoch. Unless there are none, this try wrote nothing
   * @param wasRepeated whether an earlier try went unanswered
   */
  record Answer(Set<Integer> stale, boolean wasRepeated) {}

  /** What a new owner needs to carry on. */
  record Claim(
      int partition,
      long epoch,
      long serial,
      Map<String, Long> offsets,
      List<String> busyEntities,
      List<Timers.Timer> timers,
      NavigableMap<Long, OutgoingBatch> unsent) {}

  private final Pool pool;
  private final OwnerThread thread;
  private final String schema;
  private final String selectRows;
  private final String commitBatch;

  PartitionStore(Pool pool, String schema, OwnerThread thread) {
    this.pool = pool;
    this.thread = thread;
    this.schema = '"' + schema.replace("\"", "\"\"") + '"';
    selectRows = sql("select entity, name, value from @.entity_rows where entity = any ($1)");
    commitBatch =
        sql(
            "select @.commit_batch($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13, $14,"
                + " $15, $16, $17, $18)");
  }

  /** Raises the epoch first. What is read afterwards can no longer be changed by an old owner. */
  Uni<Claim> claim(int partition) {
    String raiseEpoch =
        """
        insert into @.partitions (partition, epoch) values ($1, 1)
        on conflict (partition) do update set epoch = partitions.epoch + 1
        returning epoch, serial, offsets""";
    Tuple id = Tuple.of(partition);
    return query(sql(raiseEpoch), id)
        .map(raised -> newClaim(partition, raised.iterator().next()))
        .call(claim -> readBusyEntities(id).invoke(claim.busyEntities()::addAll))
        .call(claim -> readTimers(id).invoke(claim.timers()::addAll))
        .call(claim -> readOutbox(id).invoke(claim.unsent()::putAll));
  }

  /** By entity, then by name. */
  Uni<Map<String, Map<String, ByteString>>> rowsOf(List<String> entities) {
    return query(selectRows, Tuple.of(entities.toArray(String[]::new)))
        .map(
            found -> {
              Map<String, Map<String, ByteString>> rows = new HashMap<>();
              for (Row row : found) {
                rows.computeIfAbsent(row.getString(0), entity -> new TreeMap<>())
                    .put(row.getString(1), bytes(row, 2));
              }
              return rows;
            });
  }

  /** Fails with {@link Refused} if the fault lies in the batch's data. */
  Uni<Answer> commit(Commit<?, ?, ?> commit) {
    Tuple arguments = commit.arguments();
    AtomicInteger tries = new AtomicInteger();
    return thread
        .waitingOut(
            failure -> !DatabaseFailures.isFaultOfTheData(failure),
            USE_POSTGRESQL,
            () -> {
              tries.incrementAndGet();
              return once(commitBatch, arguments);
            })
        .onFailure()
        .transform(Refused::new)
        .map(rows -> Set.of(rows.iterator().next().getArrayOfIntegers(0)))
        .map(stale -> new Answer(stale, tries.get() > 1));
  }

  /** By partition. */
  Uni<Map<Integer, Long>> epochs() {
    return query(sql("select partition, epoch from @.partitions"), Tuple.tuple())
        .map(
            rows -> {
              Map<Integer, Long> epochs = new HashMap<>();
              rows.forEach(row -> epochs.put(row.getInteger(0), row.getLong(1)));
              return epochs;
            });
  }

  Uni<Void> setAside(Slice.SetAside aside) {
    String insert =
        """
        insert into @.set_aside (topic, partition, "offset", value, cause)
        values ($1, $2, $3, $4, left($5, 2000)) on conflict do nothing""";
    var record = aside.record();
    Buffer value = Buffer.buffer(Objects.requireNonNullElse(record.value(), new byte[0]));
    String cause = aside.cause().replace('\0', ' ');
    return query(
            sql(insert),
            Tuple.of(record.topic(), record.partition(), record.offset(), value, cause))
        .replaceWithVoid();
  }

  /**
   * Deletes up to {@code limit} expired tombstones and names them. Old set-aside records go too.
   */
  Uni<List<String>> purge(Collection<Integer> partitions, long nowMillis, int limit) {
    String delete =
        """
        with expired as (
          delete from @.standings where expires_millis < $2 and entity = any (array(
            select entity from @.standings where partition = any ($1) and expires_millis < $2 limit $3))
          returning entity),
        their_rows as (delete from @.entity_rows where entity = any (array(select entity from expired))),
        old_garbage as (delete from @.set_aside where at < now() - interval '30 days')
        select entity from expired""";
    return query(sql(delete), Tuple.of(partitions.toArray(Integer[]::new), nowMillis, limit))
        .map(rows -> list(rows, row -> row.getString(0)));
  }

  private static Claim newClaim(int partition, Row row) {
    Map<String, Long> offsets = new HashMap<>();
    row.getJsonObject(2)
        .forEach(entry -> offsets.put(entry.getKey(), ((Number) entry.getValue()).longValue()));
    return new Claim(
        partition,
        row.getLong(0),
        row.getLong(1),
        offsets,
        new ArrayList<>(),
        new ArrayList<>(),
        new TreeMap<>());
  }

  private Uni<List<String>> readBusyEntities(Tuple partition) {
    String select =
        "select entity from @.standings where partition = $1 and expires_millis is null";
    return query(sql(select), partition).map(rows -> list(rows, row -> row.getString(0)));
  }

  private Uni<List<Timers.Timer>> readTimers(Tuple partition) {
    return query(
            sql("select entity, name, due_millis from @.timers where partition = $1"), partition)
        .map(
            rows ->
                list(rows, r -> new Timers.Timer(r.getString(0), r.getString(1), r.getLong(2))));
  }

  private Uni<Map<Long, OutgoingBatch>> readOutbox(Tuple partition) {
    return query(sql("select serial, records from @.outbox where partition = $1"), partition)
        .map(
            rows -> {
              Map<Long, OutgoingBatch> unsent = new HashMap<>();
              rows.forEach(row -> unsent.put(row.getLong(0), parse(bytes(row, 1))));
              return unsent;
            });
  }

  private Uni<RowSet<Row>> query(String statement, Tuple arguments) {
    return thread.waitingOut(anyFailure -> true, USE_POSTGRESQL, () -> once(statement, arguments));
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

  private static <T> List<T> list(RowSet<Row> rows, Function<Row, T> read) {
    List<T> values = new ArrayList<>(rows.size());
    rows.forEach(row -> values.add(read.apply(row)));
    return values;
  }
}
