package turboprop.admin.history.cache;

import io.quarkus.runtime.Startup;
import io.smallrye.mutiny.Uni;
import io.vertx.mutiny.sqlclient.Row;
import io.vertx.mutiny.sqlclient.SqlClient;
import jakarta.inject.Singleton;
import java.util.Collection;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import turboprop.admin.base.outbox.Transaction;
import turboprop.admin.base.rows.Columns;
import turboprop.admin.base.rows.Statements;
import turboprop.admin.base.rows.Stored;
import turboprop.admin.history.cache.CacheDecider.LeaseClaim;
import turboprop.runtime.config.Configuration;
import turboprop.v1.AttemptId;
import turboprop.v1.CacheAnswered;
import turboprop.v1.CacheWriteRequested;
import turboprop.v1.ExecutionRef;

/**
 * Serves a batch's cache requests in the batch's transaction. A key's claims are read and changed
 * only under that key's lock, and entries are read after the lock is taken. So, on any replica, a
 * second node with the same key finds either the holder's claim or the entry that it wrote.
 */
@Startup
@Singleton
public class TaskCache {
  /** Keys share locks, because PostgreSQL's table of locks is small and a batch may be large. */
  private static final int LOCKS = 64;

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
        .query(sql, CacheTables.RELEASED_KEYS)
        .invoke(rows -> rows.forEach(row -> keys.add(row.getString("key"))))
        .replaceWith(keys);
  }

  private static Uni<Void> lock(SqlClient sql, Set<String> keys) {
    List<Integer> locks =
        keys.stream().map(key -> Math.floorMod(key.hashCode(), LOCKS)).distinct().sorted().toList();
    return Columns.of(locks).ints(lock -> lock).write(sql, CacheTables.LOCK);
  }

  private static Uni<Void> removeFormer(SqlClient sql, List<CacheRequests.Write> writes) {
    List<String> keys =
        writes.stream()
            .map(CacheRequests.Write::request)
            .filter(write -> write.getOverwrite() && !write.getAsksAgain())
            .map(CacheWriteRequested::getFormerKey)
            .filter(key -> !key.isEmpty())
            .toList();
    return Columns.of(keys).texts(key -> key).write(sql, CacheTables.REMOVE);
  }

  /** Returns the writes that took effect. */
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
        .query(sql, CacheTables.WRITE)
        .map(rows -> rows.stream().map(row -> row.getString("key")).collect(Collectors.toSet()))
        .map(
            keys ->
                writes.stream().filter(write -> keys.contains(write.request().getKey())).toList());
  }

  private Uni<CacheDecider.LeaseChanges> decide(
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
    if (keys.isEmpty()) {
      return Uni.createFrom().item(Map.of());
    }
    Function<Row, CacheAnswered.Hit> hit =
        row -> Stored.message(row, "hit", CacheAnswered.Hit.parser());
    return Statements.rows(sql, CacheTables.ENTRIES, keys, maxAgeSeconds)
        .map(rows -> rows.stream().collect(Collectors.toMap(row -> row.getString("key"), hit)));
  }

  private static Uni<List<LeaseClaim>> lines(SqlClient sql, Set<String> keys) {
    if (keys.isEmpty()) {
      return Uni.createFrom().item(List.of());
    }
    return Statements.list(sql, CacheTables.CLAIMS, TaskCache::claim, keys);
  }

  private static LeaseClaim claim(Row row) {
    return new LeaseClaim(
        row.getString("key"),
        row.getLong("ticket"),
        row.getLong("execution_id"),
        Stored.message(row, "execution", ExecutionRef.parser()),
        Stored.message(row, "requester", AttemptId.parser()));
  }

  private static Uni<Void> carryOut(Transaction transaction, CacheDecider.LeaseChanges outcome) {
    outcome.answers().forEach(answer -> transaction.announce(answer.toBuilder()));
    Uni<Void> leave =
        Columns.of(outcome.left())
            .texts(LeaseClaim::key)
            .longs(LeaseClaim::ticket)
            .write(transaction.sql(), CacheTables.REMOVE_CLAIMS);
    Uni<Void> join =
        Columns.of(outcome.joined())
            .texts(LeaseClaim::key)
            .longs(LeaseClaim::ticket)
            .longs(LeaseClaim::executionId)
            .texts(claim -> claim.claimant().nodeId())
            .ints(claim -> claim.claimant().element())
            .messages(LeaseClaim::execution)
            .messages(LeaseClaim::requester)
            .write(transaction.sql(), CacheTables.ADD_CLAIMS);
    return leave.chain(() -> join);
  }
}
