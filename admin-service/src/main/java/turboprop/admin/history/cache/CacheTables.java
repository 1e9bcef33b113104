package turboprop.admin.history.cache;

import turboprop.admin.store.ExecutionProgressSql;
import turboprop.admin.store.RetentionTables;

/** The SQL of {@code cache_entries} and {@code cache_claims}. */
public final class CacheTables {
  /** Takes the advisory locks with the numbers $1. */
  static final String LOCK =
      "select pg_advisory_xact_lock(hashtext('admin.cache_claims'), n) from unnest($1::int[]) n";

  /** The keys claimed by finished nodes and elements ($1 to $4) and ended executions ($5). */
  static final String RELEASED_KEYS =
      """
      select c.key from unnest($1::bigint[], $2::text[], $3::int[], $4::int[]) f (id, node, lo, hi)
      cross join lateral (
        select key from admin.cache_claims
        where execution_id = f.id and node_id = f.node and element between f.lo and f.hi offset 0) c
      union select key from admin.cache_claims where execution_id = any($5)
      """;

  /** Stores entries. Replaces one only if its key is in $4 or it is older than $5 seconds. */
  static final String WRITE =
      """
      insert into admin.cache_entries as c (key, hit, writer_id, written_at)
      select *, now() from unnest($1::text[], $2::bytea[], $3::bigint[])
      on conflict (key) do update
      set hit = excluded.hit, writer_id = excluded.writer_id, written_at = excluded.written_at
      where c.key = any($4::text[]) or extract(epoch from now() - c.written_at) > $5::float8
      returning key
      """;

  /**
   * The entries with the keys $1 that are not older than $2 seconds. The row lock makes an eviction
   * wait until retention can see who was given the entry.
   */
  static final String ENTRIES =
      """
      select key, hit from admin.cache_entries
      where key = any($1) and (extract(epoch from now() - written_at) > $2::float8) is not true
      order by key for key share
      """;

  static final String CLAIMS =
      "select * from admin.cache_claims where key = any($1) order by key, ticket";

  static final String REMOVE_CLAIMS =
      """
      delete from admin.cache_claims c using unnest($1::text[], $2::bigint[]) u (key, ticket)
      where c.key = any($1) and c.key = u.key and c.ticket = u.ticket
      """;

  static final String ADD_CLAIMS =
      """
      with marked as (%s)
      insert into admin.cache_claims
        (key, ticket, execution_id, node_id, element, execution, requester)
      select * from unnest($1::text[], $2::bigint[], $3::bigint[], $4::text[], $5::int[],
        $6::bytea[], $7::bytea[])
      """
          .formatted(ExecutionProgressSql.MARK_CLAIMED);

  static final String REMOVE =
      "with removed as (delete from admin.cache_entries where key = any($1) returning key) "
          + RetentionTables.RELEASE_CACHE_ENTRIES;

  // Locks keys in the order in which the recorder writes them, so that the two cannot deadlock.
  private static final String EVICT =
      """
      with removed as (
        delete from admin.cache_entries where key in (
          select key from admin.cache_entries where %%s order by key limit 1000 for update)
        returning key),
      released as (%s)
      select key from removed
      """
          .formatted(RetentionTables.RELEASE_CACHE_ENTRIES);

  /** Deletes up to 1000 of the entries with the keys $1, and yields a row for each. */
  public static final String EVICT_BY_KEY = EVICT.formatted("key = any($1)");

  /** As {@link #EVICT_BY_KEY}, for the entries that are older than $1 seconds. */
  public static final String EVICT_BY_AGE =
      EVICT.formatted("extract(epoch from now() - written_at) > $1::float8");

  private CacheTables() {}
}
