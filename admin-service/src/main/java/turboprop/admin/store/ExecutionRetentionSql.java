package turboprop.admin.store;

import flyteidl.admin.ExecutionMetadata;
import turboprop.admin.base.rows.ExecutionIds;

/** The SQL on {@code executions} that deleting them and scanning them for pointers needs. */
public final class ExecutionRetentionSql {
  private static final String PARENT =
      "(select name from admin.executions where id = e.parent_id and project = e.project)";

  /** The id of the execution named $1 to $3, and the name of its parent in the same project. */
  public static final String FIND =
      "select id, %s as parent from admin.executions e where %s"
          .formatted(PARENT, ExecutionIds.NAMED);

  /**
   * A page of the executions after id $1, with whether each has expired by time $2. Ids rise with
   * the time of creation, so a walk can end at the first page that has no old one.
   */
  public static final String OLDEST =
      """
      select id, created_at < $2 as is_old, ended and updated_at < $2 and %s is null as has_expired
      from admin.executions e where id > $1 order by id limit 100
      """
          .formatted(PARENT);

  /**
   * Moves the executions $1 and their descendants to {@code deleted_executions}. A family stays if
   * a member had not ended by time $2, or is being recovered.
   */
  public static final String DELETE_FAMILIES =
      """
      with recursive family as (
        select id as root, id, project from admin.executions where id = any($1)
        union all
        select f.root, c.id, c.project
        from family f join admin.executions c on c.parent_id = f.id and c.project = f.project),
      members as (
        select f.root, e.id, e.name, e.ended and e.updated_at <= $2 as is_due,
          (select min(r.name) from admin.executions r
           where r.source_id = e.id and r.mode = %d and not r.ended) as recovery
        from family f join admin.executions e using (id) order by e.id for update of e),
      kept as (select root from members where not is_due or recovery is not null),
      gone as (
        delete from admin.executions where id = any(array(
          select id from members where root not in (select root from kept)))
        returning id, uid, launch, scanned, last_sequence),
      noted as (
        insert into admin.deleted_executions (id, uid, launch, scanned, last_sequence)
        select * from gone)
      select (select count(*) from gone) as deleted,
             (select name from members where not is_due order by id limit 1) as obstacle,
             (select min(recovery) from members) as recovery
      """
          .formatted(ExecutionMetadata.ExecutionMode.RECOVERED_VALUE);

  public static final String NEWEST_ID = "select coalesce(max(id), 0) from admin.executions";

  /** A page of the executions, after id $1 and up to id $2, that have transitions to scan. */
  public static final String UNSCANNED =
      """
      select id, uid, scanned, last_sequence, ended, inputs, launch from admin.executions
      where not scanned_whole and id > $1 and id <= $2 and (ended or scanned < last_sequence)
      order by id limit 100
      """;

  /**
   * Notes that the executions $1 are scanned up to the numbers $2. Those that $3 says have ended no
   * longer count as readers of the cache.
   */
  public static final String MARK_SCANNED =
      """
      with locked as (
        select id from admin.executions where id = any($1) order by id for no key update),
      news as (select * from unnest($1::bigint[], $2::bigint[], $3::boolean[]) u (id, last, ended)),
      answered as (
        delete from admin.cache_readers where execution_id in (select id from news where ended))
      update admin.executions e set scanned = news.last, scanned_whole = news.ended
      from news join locked using (id) where e.id = news.id and e.id = any($1)
      """;

  /** A page of set signals of executions not yet wholly scanned, after id $1 and digest $2. */
  public static final String SIGNAL_VALUES =
      """
      select e.id, e.uid, s.digest, s.value
      from admin.executions e join admin.signals s on s.execution_id = e.id
      where not e.scanned_whole and s.value is not null and (e.id, s.digest) > ($1, $2)
      order by e.id, s.digest limit 100
      """;

  /** The pointers into the uids $1 whose holder still exists. Holder $2 is the catalog. */
  public static final String HELD_POINTERS =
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

  private ExecutionRetentionSql() {}
}
