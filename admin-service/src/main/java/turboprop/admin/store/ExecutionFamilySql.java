package turboprop.admin.store;

/** The SQL that follows the links between parent and child executions. */
public final class ExecutionFamilySql {
  public static final int BATCH = 500;

  /**
   * The children {@code c} of eager tasks, and their parents {@code p}. A relaunched child keeps
   * the label, but belongs to the user who relaunched it.
   */
  private static final String EAGER_CHILDREN =
      """
       from admin.executions c join admin.executions p on p.id = c.parent_id
      where c.reply_to is null and c.source_id is null
        and exists (select from admin.execution_tags
                    where execution_id = c.id and key = 'eager-exec' and value = p.name)
      """;

  private static final String OF_PARENT =
      EAGER_CHILDREN + " and c.parent_id = $1 and c.created_at <= $2";

  /** Those of parent $1 that were created by time $2. {@code untold} ones have no abort yet. */
  public static final String UNFINISHED_EAGER_CHILDREN =
      "select c.id, c.abort_cause is null as untold"
          + OF_PARENT
          + " and not c.ended order by untold desc limit "
          + BATCH;

  /** The last transitions of those of parent $1 that were created by time $2. */
  public static final String UNSUCCESSFUL_EAGER_CHILDREN =
      "select (select body from admin.transitions where execution_id = c.id and sequence = c.last_sequence)"
          + OF_PARENT
          + " and c.phase <> 'SUCCEEDED'";

  /** Children of eager tasks whose parent has ended, and that have no abort yet. */
  public static final String ORPHANS =
      "select c.id"
          + EAGER_CHILDREN
          + " and not c.ended and c.abort_cause is null and not c.takes_place and p.ended limit "
          + BATCH;

  /** Children that name an eager parent, but were launched in a place of their own. */
  public static final String UNCONFIRMED_BY_PARENT =
      "select p.id, (array_agg(c.id order by c.id))[1:500] as children"
          + EAGER_CHILDREN
          + " and not c.ended and c.takes_place and not p.ended group by p.id";

  /** Counts the unfinished children that run in the place of eager parent $1. */
  public static final String COUNT_EAGER_CHILDREN =
      """
      select count(*) from admin.executions
      where parent_id = $1 and not ended and reply_to is null and not takes_place
      """;

  /** Execution $1's outermost ancestor that runs entity $2 to $5, and its recursion's size. */
  public static final String RECURSION_HEAD =
      """
      with recursive above (id) as (
        select parent_id from admin.executions where id = $1
        union all
        select (select parent_id from admin.executions where id = above.id)
        from above where id is not null)
      select head.id, head.name,
             (select count(*) from admin.executions where recursion_head = head.id) as members
      from (select id, name from admin.executions
            where id = any(array(select id from above))
              and (launch_entity, launch_project, launch_domain, launch_name) = ($2, $3, $4, $5)
            order by created_at, id limit 1) as head
      """;

  /** Whether execution $1 to $3 is execution $4 to $6, or descends from it. */
  public static final String IS_WITHIN =
      """
      with recursive above as (
        select parent_id, project, domain, name from admin.executions
        where project = $1 and domain = $2 and name = $3
        union all
        select e.parent_id, e.project, e.domain, e.name
        from above join admin.executions e on e.id = above.parent_id)
      select exists (select from above where project = $4 and domain = $5 and name = $6)
      """;

  /** The unfinished children that nodes of executions $1 launched outside the clusters $2. */
  public static final String CHILDREN_ELSEWHERE =
      """
      select id from admin.executions
      where not ended and parent_id = any($1) and reply_to is not null
        and cluster <> all($2)
      """;

  private ExecutionFamilySql() {}
}
