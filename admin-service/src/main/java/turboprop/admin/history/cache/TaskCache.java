package turboprop.admin.history.cache;

import com.google.protobuf.Timestamp;
import io.quarkus.runtime.Startup;
import io.smallrye.mutiny.Uni;
import io.vertx.mutiny.sqlclient.Row;
import io.vertx.mutiny.sqlclient.SqlClient;
import jakarta.inject.Singleton;
import java.time.Instant;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import turboprop.admin.base.outbox.Transaction;
import turboprop.admin.base.rows.Columns;
import turboprop.admin.base.rows.Stored;
import turboprop.runtime.config.Configuration;
import turboprop.runtime.machine.Records;
import turboprop.v1.AttemptId;
import turboprop.v1.CacheAnswered;
import turboprop.v1.CacheWriteRequested;
import turboprop.v1.ExecutionRef;
import turboprop.workflow.Times;

/**
 * Serves a batch's cache requests in the batch's transaction. A key's line is read and changed only
 * under that key's lock, and entries are read after the lock is taken. So with any number of
 * admins, a twin finds either the holder still in line or what the holder wrote.
 */
@Startup
@Singleton
public class TaskCache {
  /** Keys share locks, because PostgreSQL's table of locks is small and a batch may be large. */
  private static final int LOCKS = 64;

  private static final String LOCK =
      "select pg_advisory_xact_lock(hashtext('admin.cache_claims'), n) from unnest($1::int[]) n";

  private static final String RELEASED_KEYS =
      """
      select c.key from unnest($1::bigint[], $2::text[], $3::int[], $4::int[]) f (id, node, lo, hi)
      cross join lateral (
        select key from admin.cache_claims
        where execution_id = f.id and node_id = f.node and element between f.lo and f.hi offset 0) c
      union select key from admin.cache_claims where execution_id = any($5)
      """;

  private static final String WRITE =
      """
      insert into admin.cache_entries as c (key, hit, writer_id, written_at)
      select *, now() from unnest($1::text[], $2::bytea[], $3::bigint[])
      on conflict (key) do update
      set hit = excluded.hit, writer_id = excluded.writer_id, written_at = excluded.written_at
      where c.key = any($4::text[]) or extract(epoch from now() - c.written_at) > $5::float8
      returning key
      """;
  // Otherwise the old result would come back once the new one is evicted.
  private static final String REMOVE_FORMER =
      """
      with removed as (delete from admin.cache_entries where key = any($1) returning key)
      update admin.deleted_executions set due_at = clock_timestamp() where uid in (
        select uid from admin.data_pointers
        where cache_key <> '' and cache_key in (select key from removed))
      """;

  // The lock makes an eviction wait until retention can see who was given the entry.
  private static final String ENTRIES =
      """
      select key, hit from admin.cache_entries
      where key = any($1) and (extract(epoch from now() - written_at) > $2::float8) is not true
      order by key for key share
      """;

  private static final String LINES =
      "select * from admin.cache_claims where key = any($1) order by key, ticket";

  private static final String LEAVE =
      """
      delete from admin.cache_claims c using unnest($1::text[], $2::bigint[]) u (key, ticket)
      where c.key = any($1) and c.key = u.key and c.ticket = u.ticket
      """;

  private static final String JOIN =
      """
      with marked as (
        update admin.executions set has_claimed = true
        where id = any($3::bigint[]) and not has_claimed)
      insert into admin.cache_claims
        (key, ticket, execution_id, node_id, element, execution, requester)
      select * from unnest($1::text[], $2::bigint[], $3::bigint[], $4::text[], $5::int[],
        $6::bytea[], $7::bytea[])
      """;

  private final @Nullable Double maxAgeSeconds;

  TaskCache(Configuration configuration) {
    this.maxAgeSeconds =
        CacheSettings.read(configuration).maxAge().map(age -> age.toMillis() / 1e3).orElse(null);
  }

  public Uni<Void> serve(Transaction transaction, CacheRequests requests) {
    if (requests.isEmpty()) {
      return Uni.createFrom().voidItem();
    }
    SqlClient sql = transaction.sql();
    return contestedKeys(sql, requests)
        .call(keys -> lock(sql, keys))
        .call(() -> removeFormer(sql, requests.writes()))
        .chain(
            keys ->
                write(sql, CacheDecider.winners(requests.writes()))
                    .chain(written -> decide(sql, requests, keys, written)))
        .chain(outcome -> carryOut(transaction, outcome));
  }

  private static Uni<Set<String>> contestedKeys(SqlClient sql, CacheRequests requests) {
    Set<String> keys = requests.keysToLease();
    if (!requests.releasesAny()) {
      return Uni.createFrom().item(keys);
    }
    return Columns.of(requests.finished())
        .longs(LeaseClaimant::execution)
        .texts(LeaseClaimant::nodeId)
        .ints(LeaseClaimant::element)
        .ints(
            done -> done.element() == LeaseClaimant.WHOLE_NODE ? Integer.MAX_VALUE : done.element())
        .and(requests.ended().toArray(Long[]::new))
        .query(sql, RELEASED_KEYS)
        .invoke(rows -> rows.forEach(row -> keys.add(row.getString("key"))))
        .replaceWith(keys);
  }

  private static Uni<Void> lock(SqlClient sql, Set<String> keys) {
    List<Integer> locks =
        keys.stream().map(key -> Math.floorMod(key.hashCode(), LOCKS)).distinct().sorted().toList();
    return Columns.of(locks).ints(lock -> lock).write(sql, LOCK);
  }

  private static Uni<Void> removeFormer(SqlClient sql, List<CacheRequests.Write> writes) {
    List<String> keys =
        writes.stream()
            .map(CacheRequests.Write::request)
            .filter(write -> write.getOverwrite() && !write.getAsksAgain())
            .map(CacheWriteRequested::getFormerKey)
            .filter(key -> !key.isEmpty())
            .toList();
    return Columns.of(keys).texts(key -> key).write(sql, REMOVE_FORMER);
  }

  /** Answers with those that took effect. */
  private Uni<List<CacheRequests.Write>> write(
      SqlClient sql, Collection<CacheRequests.Write> writes) {
    if (writes.isEmpty()) {
      return Uni.createFrom().item(List.of());
    }
    String[] overwritten =
        writes.stream()
            .map(CacheRequests.Write::request)
            .filter(CacheWriteRequested::getOverwrite)
            .map(CacheWriteRequested::getKey)
            .toArray(String[]::new);
    return Columns.of(writes)
        .texts(write -> write.request().getKey())
        .messages(CacheRequests.Write::entry)
        .longs(CacheRequests.Write::executionId)
        .and(overwritten)
        .and(maxAgeSeconds)
        .query(sql, WRITE)
        .map(rows -> Set.copyOf(Stored.all(rows, row -> row.getString("key"))))
        .map(
            keys ->
                writes.stream().filter(write -> keys.contains(write.request().getKey())).toList());
  }

  private Uni<CacheDecider.Outcome> decide(
      SqlClient sql,
      CacheRequests requests,
      Set<String> contested,
      List<CacheRequests.Write> written) {
    Set<String> wanted = new HashSet<>(contested);
    wanted.addAll(requests.keysToRead());
    return Uni.combine()
        .all()
        .unis(entries(sql, wanted), lines(sql, contested))
        .with((entries, claims) -> CacheDecider.decide(requests, written, entries, claims));
  }

  private Uni<Map<String, CacheAnswered.Hit>> entries(SqlClient sql, Set<String> keys) {
    Map<String, CacheAnswered.Hit> entries = new HashMap<>();
    if (keys.isEmpty()) {
      return Uni.createFrom().item(entries);
    }
    return Columns.of(keys)
        .texts(key -> key)
        .and(maxAgeSeconds)
        .query(sql, ENTRIES)
        .map(
            rows -> {
              for (Row row : rows) {
                entries.put(
                    row.getString("key"), Stored.message(row, "hit", CacheAnswered.Hit.parser()));
              }
              return entries;
            });
  }

  private static Uni<List<LeaseClaim>> lines(SqlClient sql, Set<String> keys) {
    if (keys.isEmpty()) {
      return Uni.createFrom().item(List.of());
    }
    return Columns.of(keys)
        .texts(key -> key)
        .query(sql, LINES)
        .map(rows -> Stored.all(rows, TaskCache::claim));
  }

  private static LeaseClaim claim(Row row) {
    return new LeaseClaim(
        row.getString("key"),
        row.getLong("ticket"),
        row.getLong("execution_id"),
        Stored.message(row, "execution", ExecutionRef.parser()),
        Stored.message(row, "requester", AttemptId.parser()));
  }

  private static Uni<Void> carryOut(Transaction transaction, CacheDecider.Outcome outcome) {
    Timestamp now = Times.timestamp(Instant.now());
    outcome.answers().forEach(answer -> transaction.announce(Records.of(answer, now)));
    Uni<Void> leave =
        Columns.of(outcome.left())
            .texts(LeaseClaim::key)
            .longs(LeaseClaim::ticket)
            .write(transaction.sql(), LEAVE);
    Uni<Void> join =
        Columns.of(outcome.joined())
            .texts(LeaseClaim::key)
            .longs(LeaseClaim::ticket)
            .longs(LeaseClaim::executionId)
            .texts(claim -> claim.claimant().nodeId())
            .ints(claim -> claim.claimant().element())
            .messages(LeaseClaim::execution)
            .messages(LeaseClaim::requester)
            .write(transaction.sql(), JOIN);
    return leave.chain(() -> join);
  }
}
