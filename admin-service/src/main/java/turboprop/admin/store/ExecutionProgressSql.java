package turboprop.admin.store;

/** The SQL on {@code executions} that recording transitions and checking for lost ones needs. */
public final class ExecutionProgressSql {
  /** Locks the executions with the uids $1, in the order in which every transaction locks them. */
  public static final String LOCK_BATCH =
      """
      select id, uid, last_sequence, missed_from, missed_through, phase, reply_to, has_claimed
      from admin.executions where uid = any($1) order by id for no key update
      """;

  /** Locks the execution with uid $1, unless it has ended. */
  public static final String LOCK_UNFINISHED =
      """
      select greatest(last_sequence, own_sequence) as sequence, launch, cluster
      from admin.executions where uid = $1 and not ended for no key update
      """;

  public static final String LOCK_BY_ID =
      "select uid, cluster, ended from admin.executions where id = $1 for no key update";

  static final String ADVANCE =
      """
      update admin.executions e set last_sequence = u.sequence
      from unnest($1::bigint[], $2::bigint[]) u (id, sequence)
      where e.id = u.id and e.id = any($1)
      """;

  static final String NOTE_GAPS =
      """
      update admin.executions e set missed_from = u.first, missed_through = u.last
      from unnest($1::bigint[], $2::bigint[], $3::bigint[]) u (id, first, last)
      where e.id = u.id and e.id = any($1)
      """;

  static final String CHANGE_PHASE =
      """
      update admin.executions e set
        last_sequence = u.sequence,
        phase = u.phase,
        updated_at = coalesce(u.moved_at, e.updated_at),
        started_at = coalesce(e.started_at, u.started_at),
        duration = case when u.ends then
          extract(epoch from greatest(u.moved_at, coalesce(e.started_at, u.started_at))
                             - coalesce(e.started_at, u.started_at)) * 1000000000 end,
        outputs = u.outputs,
        error = u.error,
        error_kind = u.error_kind,
        error_code = u.error_code,
        abort_cause = coalesce(e.abort_cause, u.abort_cause)
      from unnest($1::bigint[], $2::bigint[], $3::text[], $4::timestamptz[], $5::timestamptz[],
                  $6::boolean[], $7::bytea[], $8::bytea[], $9::text[], $10::text[], $11::text[])
        u (id, sequence, phase, moved_at, started_at, ends, outputs, error, error_kind, error_code,
           abort_cause)
      where e.id = u.id and e.id = any($1)
      """;

  /** The notifications that the executions with the uids $1 were launched with. */
  public static final String NOTIFICATIONS =
      "select uid, notifications from admin.executions where uid = any($1)";

  /** Those of the uids $1 that no execution has. */
  public static final String UNKNOWN_UIDS =
      "select unnest($1::text[]) except select uid from admin.executions where uid = any($1)";

  /**
   * Some unfinished executions of the clusters $1. Admin's own transitions get a minute to come
   * back from Kafka first, and no longer, because Kafka may have lost them.
   */
  public static final String UNFINISHED_ON_CLUSTERS =
      """
      select id from admin.executions
      where not ended and cluster <> ''
        and (last_sequence >= own_sequence or admitted_at < now() - interval '1 minute')
        and cluster = any($1)
      limit 100
      """;

  /**
   * The ids of the executions that need a status check, given the reachable clusters $1. The order
   * is random, so that a replica that often restarts still gets to them all.
   */
  public static final String DUE_FOR_CHECK =
      """
      select array(
        select id from admin.executions
        where not ended and (cluster = any($1) or (cluster = '' and last_sequence < own_sequence))
          and (missed_from > 0 or coalesce(admitted_at, created_at) < now() - interval '20 seconds')
        order by random())
      """;

  public static final int MAX_LISTED = 5000;

  /**
   * What a status check says of the executions $1. It is one statement, so that the lists agree
   * with the last recorded transition.
   */
  public static final String STATUS =
      """
      select e.id, e.launch, e.cluster, e.admitted_at, e.last_sequence, e.missed_from,
        e.missed_through, e.abort_cause, e.reply_to is not null as is_child,
        e.updated_at < now() - interval '10 seconds' as is_settled,
        case when e.last_sequence <= e.own_sequence then e.inputs end as unconfirmed_inputs,
        array(select c.reply_to from admin.executions c
              where c.parent_id = e.id and not c.ended and c.reply_to is not null
              limit %1$d) as children,
        array(select c.requester from admin.cache_claims c
              where c.execution_id = e.id and not exists (
                select from admin.cache_claims b where b.key = c.key and b.ticket < c.ticket)
              limit %1$d) as holders,
        array(select c.requester from admin.cache_claims c
              where c.execution_id = e.id and exists (
                select from admin.cache_claims b where b.key = c.key and b.ticket < c.ticket)
              limit %1$d) as waiters,
        array(select d.requester from admin.deferred_transitions d
              where d.execution_id = e.id and d.requester is not null limit %1$d) as deferred,
        array(select s.name from admin.signals s
              where s.execution_id = e.id and s.value is not null
              order by s.updated_at desc limit %1$d) as signals
      from admin.executions e where e.id = any($1) and not e.ended
      """
          .formatted(MAX_LISTED);

  /** Part of a statement whose $3 lists executions. Notes that they may hold cache leases. */
  public static final String MARK_CLAIMED =
      "update admin.executions set has_claimed = true where id = any($3::bigint[]) and not has_claimed";

  private ExecutionProgressSql() {}
}
