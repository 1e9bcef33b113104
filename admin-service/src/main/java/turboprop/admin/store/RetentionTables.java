package turboprop.admin.store;

import java.util.List;
import java.util.stream.Stream;

/** The SQL of {@code deleted_executions}, {@code data_pointers} and {@code cache_readers}. */
public final class RetentionTables {
  public static final String ADD_POINTERS =
      """
      insert into admin.data_pointers (uid, part, holder_id, cache_key)
      select * from unnest($1::text[], $2::text[], $3::bigint[], $4::text[]) on conflict do nothing
      """;

  /** Notes that execution $2 has looked up the cache keys $1. */
  public static final String ADD_READER =
      """
      insert into admin.cache_readers (key, execution_id)
      select *, $2::bigint from unnest($1::text[]) on conflict do nothing
      """;

  /** A page of the deleted executions that have transitions to scan. */
  public static final String UNSCANNED =
      """
      select id, scanned, last_sequence from admin.deleted_executions
      where scanned < last_sequence order by id limit 100
      """;

  public static final String MARK_SCANNED =
      "update admin.deleted_executions set scanned = last_sequence where id = any($1)";

  /** A page of the deleted executions that are due for a sweep. */
  public static final String DUE =
      """
      select id, uid, launch, spared, due_at from admin.deleted_executions
      where due_at <= now() order by due_at limit 100
      """;

  /** Removes the pointers of the executions $1, and makes what they pointed to due for a sweep. */
  public static final String RELEASE_POINTERS =
      """
      with dropped as (
        delete from admin.data_pointers where holder_id = any($1) and cache_key = '' returning uid)
      update admin.deleted_executions set due_at = clock_timestamp()
      where uid in (select uid from dropped)
      """;

  /** Removes the last traces of the executions with the uids $1. */
  public static final String FORGET =
      """
      with forgotten as (delete from admin.deleted_executions where uid = any($1))
      delete from admin.data_pointers where uid = any($1)
      """;

  /**
   * Keeps execution $1 with the spared parts $3, and has it swept again in a day, because a pointer
   * can lapse unnoticed, as when its cache entry is overwritten. If the due time is no longer $4, a
   * holder has gone during this sweep, and the row stays due.
   */
  public static final String POSTPONE =
      """
      update admin.deleted_executions set launch = $2, spared = $3,
        due_at = case when due_at = $4 then now() + interval '1 day' else due_at end
      where id = $1
      """;

  public static final String RETRY =
      "update admin.deleted_executions set due_at = now() + interval '10 minutes' where id = $1";

  /**
   * Part of a statement whose {@code removed} yields the keys of deleted cache entries. Makes what
   * they pointed to due for a sweep.
   */
  public static final String RELEASE_CACHE_ENTRIES =
      """
      update admin.deleted_executions set due_at = clock_timestamp() where uid in (
        select uid from admin.data_pointers
        where cache_key <> '' and cache_key in (select key from removed))
      """;

  /** Each deletes some rows of the executions $1 from one table. Repeat it until it finds none. */
  public static final List<String> PURGES =
      Stream.of(
              "admin.transitions",
              "admin.node_executions",
              "admin.task_executions",
              "admin.map_elements",
              "admin.cache_readers")
          .map(RetentionTables::purge)
          .toList();

  private RetentionTables() {}

  private static String purge(String table) {
    return """
        delete from %1$s
        where ctid = any(array(select ctid from %1$s where execution_id = any($1) limit 2000))
        """
        .formatted(table);
  }
}
