package turboprop.admin.store;

import turboprop.admin.base.rows.ExecutionIds;

/**
 * The SQL that reads executions for clients. Unless a statement says otherwise, $1 to $3 are the
 * execution's project, domain and name.
 */
public final class ExecutionViewSql {
  /** The columns of {@code e} that clients see. Inline outputs are left out, to read little. */
  public static final String COLUMNS =
      """
      e.project, e.domain, e.name, e.spec, e.notifications, e.cluster, e.phase, e.ended,
      e.created_at, e.updated_at, e.started_at, e.error, e.abort_cause, e.abort_principal,
      e.workflow_project, e.workflow_domain, e.workflow_name, e.workflow_version,
      e.state, e.state_changed_at, e.state_principal,
      case when length(e.outputs) < 2048 then e.outputs end as outputs
      """;

  public static final String NODE_COLUMNS =
      """
      n.phase, n.ended, n.created_at, n.updated_at, n.started_at, n.graph,
      (select body from admin.transitions
       where execution_id = n.execution_id and sequence = n.last_sequence) as latest,
      n.child_name is not null and exists (
        select from admin.executions c
        where c.project = e.project and c.domain = e.domain and c.name = n.child_name offset 0
      ) as child_exists
      """;

  public static final String ATTEMPT_COLUMNS =
      """
      a.execution_id, a.phase, a.ended, a.created_at, a.updated_at, a.started_at, a.reasons,
      (select body from admin.transitions
       where execution_id = a.execution_id and sequence = a.last_sequence) as latest,
      exists (select from admin.map_elements m
              where m.execution_id = a.execution_id and m.node_id = a.node_id offset 0) as has_elements
      """;

  private static final String NODE_INPUTS =
      """
      (select body from admin.transitions
       where execution_id = n.execution_id and sequence = n.inputs_sequence) as with_inputs
      """;

  public static final String EXECUTION =
      "select %s from admin.executions e where %s".formatted(COLUMNS, ExecutionIds.NAMED);

  public static final String DATA =
      "select e.inputs, e.outputs from admin.executions e where " + ExecutionIds.NAMED;

  public static final String TIMES =
      "select e.id, e.uid, e.reply_to, e.created_at, e.updated_at, e.started_at, e.ended from admin.executions e where "
          + ExecutionIds.NAMED;

  /** Node $4, with its inputs. */
  public static final String NODE =
      "select %s, %s from %s where %s and n.node_id = $4"
          .formatted(NODE_COLUMNS, NODE_INPUTS, ExecutionListings.NODE_TABLES, ExecutionIds.NAMED);

  /** Attempt $5 at node $4, with its inputs. */
  public static final String ATTEMPT =
      "select %s, %s from %s where %s and n.node_id = $4 and a.attempt = $5"
          .formatted(
              ATTEMPT_COLUMNS, NODE_INPUTS, ExecutionListings.ATTEMPT_TABLES, ExecutionIds.NAMED);

  public static final int WATCH_PAGE = 200;

  /** A page of transitions from number $4 on. If $5, only changes of the execution's phase. */
  public static final String TRANSITIONS =
      """
      select e.uid, e.ended, e.last_sequence, e.cluster,
        case when not $5 then e.launch end as launch,
        array(select t.body from admin.transitions t
              where t.execution_id = e.id and t.sequence >= $4 and (t.own or not $5)
              order by t.sequence limit %d) as bodies
      from admin.executions e where %s
      """
          .formatted(WATCH_PAGE, ExecutionIds.NAMED);

  private static final String LATEST_REPORT =
      """
      select e.uid, e.ended, e.launch,
        (select t.body from %s a
         join admin.transitions t on t.execution_id = a.execution_id and t.sequence = a.last_sequence
         where a.execution_id = e.id and a.node_id = $4 and a.%s = $5) as latest,
        exists (select from admin.map_elements m
                where m.execution_id = e.id and m.node_id = $4 offset 0) as is_map
      from admin.executions e where %s
      """;

  /** The latest transition of attempt $5 at node $4. */
  public static final String ATTEMPT_REPORT =
      LATEST_REPORT.formatted("admin.task_executions", "attempt", ExecutionIds.NAMED);

  /** The latest transition of element $5 of map $4. */
  public static final String ELEMENT_REPORT =
      LATEST_REPORT.formatted("admin.map_elements", "element", ExecutionIds.NAMED);

  /** The signal with the name $4. Its columns are null if it is not declared. */
  public static final String SIGNAL =
      """
      select e.id, e.uid, s.type, s.value from admin.executions e
      left join admin.signals s on s.execution_id = e.id and s.digest = sha256($4)
      where
      """
          + ExecutionIds.NAMED;

  /** The number of the last transition that can concern node $4. */
  public static final String NODE_EXTENT =
      """
      select e.id, n.node_id,
        case when n.ended then n.last_sequence else e.last_sequence end as last_sequence
      from admin.executions e
      left join admin.node_executions n on n.execution_id = e.id and n.node_id = $4
      where
      """
          + ExecutionIds.NAMED;

  /** What CloudEvents need of the executions with the uids $1. The spec is null unless $2. */
  public static final String FOR_EVENTS =
      """
      select e.uid, e.last_sequence, e.ended, case when $2 then e.spec end as spec,
        e.workflow_project, e.workflow_domain, e.workflow_name, e.workflow_version,
        (select body from admin.transitions t
         where e.ended and t.execution_id = e.id and t.sequence = e.last_sequence) as outcome
      from admin.executions e where e.uid = any($1)
      """;

  /** The latest attempt at each node, given by an execution's uid in $1 and a node id in $2. */
  public static final String LATEST_ATTEMPTS =
      """
      select n.uid, n.node_id, a.attempt, a.task_project, a.task_domain, a.task_name, a.task_version
      from unnest($1::text[], $2::text[]) n (uid, node_id)
        join admin.executions e on e.uid = n.uid,
        lateral (select * from admin.task_executions
                 where execution_id = e.id and node_id = n.node_id collate "C"
                 order by attempt desc limit 1) a
      """;

  private ExecutionViewSql() {}
}
