package turboprop.admin.store;

/** The SQL that reads one execution's history. Unless a statement says otherwise, $1 is its id. */
public final class HistorySql {
  /** Yields a row if there is a node $2. */
  public static final String HAS_NODE =
      "select 1 from admin.node_executions where execution_id = $1 and node_id = $2";

  /** The latest transition of each unfinished node. */
  public static final String OPEN_NODES =
      """
      select t.body from admin.node_executions n
      join admin.transitions t on t.execution_id = $1 and t.sequence = n.last_sequence
      where n.execution_id = $1 and not n.ended
      """;

  /**
   * The latest transitions of the attempts that may have notes. A map's elements all run one task,
   * so the first few are enough.
   */
  public static final String LATEST_REPORTS =
      """
      with noted as (
        (select node_id, last_sequence from admin.task_executions
         where execution_id = $1 and length(reasons) > 0 limit 1000)
        union all
        (select m.node_id, m.last_sequence from admin.task_executions a
         join admin.map_elements m on m.execution_id = a.execution_id and m.node_id = a.node_id
         where a.execution_id = $1 and m.element < 10 limit 1000))
      select n.node_id, t.body from noted n
      join admin.transitions t on t.execution_id = $1 and t.sequence = n.last_sequence
      order by n.last_sequence
      """;

  /** The times of up to $3 nodes, for a timeline of depth $2. Nested nodes show from depth 2. */
  public static final String NODE_TIMES =
      """
      select node_id, parent_node_id, created_at, updated_at, started_at, ended
      from admin.node_executions
      where execution_id = $1 and $2 <> 0 and ($2 <> 1 or parent_node_id = '')
      order by first_sequence limit $3
      """;

  /** As {@link #NODE_TIMES}. Attempts show from depth 2. */
  public static final String ATTEMPT_TIMES =
      """
      select node_id, attempt, task_project, task_domain, task_name, task_version,
        created_at, updated_at, started_at, ended
      from admin.task_executions where execution_id = $1 and $2 not in (0, 1)
      order by node_id, attempt limit $3
      """;

  private static final int MAX_ELEMENTS_SHOWN = 10_000;

  /** Leaves room in the 4 MiB that a gRPC client accepts by default. */
  private static final int MAX_ELEMENT_BYTES_SHOWN = 3_500_000;

  /** The elements of map $2. If not all fit a reply, prefers failed, then unfinished ones. */
  public static final String ELEMENTS =
      """
      select phase, summary from (
        select *, sum(length(summary) + 8) over (order by rank, element) as bytes from (
          select element, phase, summary,
            case phase when 'FAILED' then 0 when 'SUCCEEDED' then 2 else 1 end as rank
          from admin.map_elements where execution_id = $1 and node_id = $2
          order by rank, element limit %d) chosen) measured
      where bytes <= %d order by element
      """
          .formatted(MAX_ELEMENTS_SHOWN, MAX_ELEMENT_BYTES_SHOWN);

  /** A page of the transitions after number $2, up to number $3. */
  public static final String TRANSITIONS =
      """
      select sequence, body from admin.transitions
      where execution_id = $1 and sequence > $2 and sequence <= $3 order by sequence limit 200
      """;

  /** The unfinished attempts and elements of uid $1, without the attempts of maps themselves. */
  public static final String OPEN_ATTEMPTS =
      """
      select a.node_id, a.attempt, null::bytea as summary from admin.task_executions a
      where a.execution_id = %1$s and not a.ended
        and not exists (select from admin.map_elements m
                        where m.execution_id = a.execution_id and m.node_id = a.node_id)
      union all
      select node_id, 0, summary from admin.map_elements
      where execution_id = %1$s
        and phase not in ('SUCCEEDED', 'FAILED', 'ABORTED')
      """
          .formatted(ExecutionTable.ID_OF_UID);

  /** Up to $4 nodes of the execution with uid $1, after node $2 and element $3. */
  public static final String NODES_TO_RECOVER =
      """
      select n.node_id, 0 as element,
        (select body from admin.transitions
         where execution_id = n.execution_id and sequence = n.last_sequence) as latest,
        (select body from admin.transitions
         where execution_id = n.execution_id and sequence = n.inputs_sequence) as with_inputs
      from admin.node_executions n
      where n.execution_id = %1$s
        and (n.node_id, 0) > ($2, $3)
      order by n.node_id limit $4
      """
          .formatted(ExecutionTable.ID_OF_UID);

  /** As {@link #NODES_TO_RECOVER}, for maps' elements. */
  public static final String ELEMENTS_TO_RECOVER =
      """
      select m.node_id, m.element,
        (select body from admin.transitions
         where execution_id = m.execution_id and sequence = m.last_sequence) as latest
      from admin.map_elements m
      where m.execution_id = %1$s
        and (m.node_id, m.element) > ($2, $3)
      order by m.node_id, m.element limit $4
      """
          .formatted(ExecutionTable.ID_OF_UID);

  private HistorySql() {}
}
