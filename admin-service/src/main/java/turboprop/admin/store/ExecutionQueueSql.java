package turboprop.admin.store;

/**
 * The SQL that finds and counts waiting and running executions. A lane holds the waiting executions
 * that have equal demands. Places are counted from the rows, so there is no counter that could
 * drift.
 */
public final class ExecutionQueueSql {
  public static final int LANE_DEPTH = 32;

  public static final int MAX_UNANNOUNCED = 200;

  /**
   * Takes the lock that all replicas' admission rounds share. PostgreSQL disconnects a replica that
   * freezes while it holds the lock.
   */
  public static final String LOCK =
      """
      select set_config('idle_in_transaction_session_timeout', '10s', true),
             pg_advisory_xact_lock(hashtextextended('admin.admission', 0))::text
      """;

  /** Yields a row if any execution waits. */
  public static final String ANY_WAITING =
      "select 1 from admin.executions where lane is not null order by lane limit 1";

  /**
   * The first executions of each lane. It skips from lane to lane in the index, so the cost does
   * not depend on how long the lanes are.
   */
  public static final String FRONTS =
      """
      with recursive lanes (lane) as (
        (select lane from admin.executions where lane is not null order by lane limit 1)
        union all
        select (select lane from admin.executions where lane > lanes.lane order by lane limit 1)
        from lanes where lane is not null)
      select front.*, row_number() over (partition by front.lane order by deadline, id) as rank
      from lanes cross join lateral (
        select id, project || '/' || domain || '/' || name as key, deadline, lane,
               launch_entity, launch_project, launch_domain, launch_name
        from admin.executions where lane = lanes.lane order by deadline, id limit %d) as front
      """
          .formatted(LANE_DEPTH);

  /** The waiting executions that have no QUEUED transition yet. */
  public static final String UNANNOUNCED =
      "select id from admin.executions where lane is not null and own_sequence = 0 order by id limit "
          + MAX_UNANNOUNCED;

  /** Counts the running executions, grouped by everything that a limit can apply to. */
  public static final String OCCUPANTS =
      """
      select cluster, project, domain, takes_place,
             launch_entity, launch_project, launch_domain, launch_name,
             case when takes_place or reply_to is not null then 0 else coalesce(parent_id, 0) end
               as eager_parent,
             count(*)
      from admin.executions where not ended and cluster <> ''
      group by 1, 2, 3, 4, 5, 6, 7, 8, 9
      """;

  /** Counts, in each lane, those that have an earlier deadline than execution $1. */
  public static final String AHEAD =
      """
      select lane, count(*) from admin.executions
      where lane is not null and (deadline, id) < (select deadline, id from admin.executions where id = $1)
      group by lane
      """;

  /**
   * Up to $5 waiting executions of project $1 and domain $2, where empty means any. Unless $3 is
   * true, only those of the projects $4.
   */
  public static final String LIST =
      """
      select project, domain, name, created_at, deadline, lane, count(*) over () as total,
             launch_entity, launch_project, launch_domain, launch_name, launch_version
      from admin.executions
      where lane is not null and $1 in ('', project) and $2 in ('', domain)
        and ($3 or project = any($4))
      order by deadline, id limit $5
      """;

  /**
   * Counts the queued and the unfinished executions of project $1 and domain $2. An execution also
   * counts as queued while Kafka, its propeller or the history lags.
   */
  public static final String COUNT_IN_DOMAIN =
      """
      select count(*) filter (where phase in ('UNDEFINED', 'QUEUED')), count(*)
      from admin.executions where project = $1 and domain = $2
        and phase in ('UNDEFINED', 'QUEUED', 'RUNNING', 'SUCCEEDING', 'FAILING', 'ABORTING')
      """;

  /** Counts the unfinished executions of each cluster. */
  public static final String COUNT_BY_CLUSTER =
      "select cluster, count(*) from admin.executions where not ended and cluster <> '' group by cluster";

  /** The length and age of the queue, in one row. */
  public static final String BACKLOG =
      """
      select count(*) as waiting, count(*) filter (where deadline < now()) as overdue,
        coalesce(extract(epoch from now() - min(created_at)), 0)::float8 as longest_wait
      from admin.executions where lane is not null
      """;

  private ExecutionQueueSql() {}
}
