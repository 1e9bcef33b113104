package turboprop.admin.store;

import flyteidl.admin.ExecutionSpec;
import flyteidl.admin.ExecutionState;
import flyteidl.admin.NotificationList;
import flyteidl.core.Identifier;
import flyteidl.core.ResourceType;
import flyteidl.core.WorkflowExecutionIdentifier;
import io.smallrye.mutiny.Uni;
import io.vertx.mutiny.sqlclient.SqlClient;
import io.vertx.mutiny.sqlclient.Tuple;
import io.vertx.pgclient.PgException;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import turboprop.admin.base.outbox.AdminOutbox;
import turboprop.admin.base.rows.ExecutionIds;
import turboprop.admin.base.rows.Statements;
import turboprop.admin.base.rows.Stored;
import turboprop.state.v1.Launch;
import turboprop.state.v1.Outgoing;
import turboprop.state.v1.ReplyTo;
import turboprop.v1.Data;
import turboprop.v1.ExecutionInfo;
import turboprop.v1.Transition;

/** The statements that create, find, place and stop executions. */
public final class ExecutionTable {
  static final String ID_OF_UID = "(select id from admin.executions where uid = $1)";
  static final String HAS_ENDED = "(select ended from admin.executions where id = %s)";

  private static final String SELECT =
      "select " + ExecutionRow.COLUMNS + " from admin.executions where ";
  private static final String BY_NAME = SELECT + "project = $1 and domain = $2 and name = $3";
  private static final String NO_SUCH_KEY = "23503";
  private static final String LOCK = " order by id for no key update";

  /** One statement, so that claiming the name, tagging and announcing cost a single round trip. */
  private static final String INSERT =
      """
      with created as (
        insert into admin.executions (
          uid, project, domain, name, created_at, updated_at, mode, principal,
          launch_entity, launch_project, launch_domain, launch_name, launch_version,
          workflow_project, workflow_domain, workflow_name, workflow_version,
          spec, notifications, inputs, user_inputs, parent_id, reply_to, deadline, takes_place,
          launch, lane, cluster, admitted_at, own_sequence, phase, recursion_head, source_id)
        values ($1, $2, $3, $4, $5, $5, $6, $7, $8, $9, $10, $11, $12, $13, $14, $15, $16,
                $17, $18, $19, $20, $21, $22, $23, $24, $25, $26, $27, $28, $29, $30, $31, $35)
        on conflict (project, domain, name) do nothing
        returning id),
      tagged as (
        insert into admin.execution_tags
        select id, key, value from created, unnest($32::text[], $33::text[]) as tag (key, value)),
      announced as (
        %s)
      select (select id from announced) from created
      """
          .formatted(AdminOutbox.insertion("select $34 from created where $34::bytea is not null"));

  private static final String UPDATE =
      """
      update admin.executions
      set launch = $2, own_sequence = $3, cluster = $4, admitted_at = $5,
          lane = case when $4 = '' then lane end
      where id = $1
      """;

  private static final String RUN_IN_PARENTS_PLACE =
      """
      update admin.executions
      set launch = $2, lane = case when lane is not null then $3::bytea end, takes_place = false
      where id = $1
      """;

  private static final String MARK_ABORTING =
      """
      update admin.executions
      set launch = $2, own_sequence = $3, lane = null,
          phase = 'ABORTING', abort_cause = $4, abort_principal = $5, updated_at = $6
      where id = $1
      """;

  private static final String COUNT_UNFINISHED =
      """
      select count(*) from admin.executions
      where not ended and launch_entity = 'launch_plan'
        and launch_project = $1 and launch_domain = $2 and launch_name = $3
      """;

  private static final String LAST_TRANSITION =
      """
      select body from admin.transitions
      where execution_id = $1 and sequence = (select last_sequence from admin.executions where id = $1)
      """;

  private static final String SKIP_TRANSITION =
      "update admin.executions set last_sequence = $2 where uid = $1 and last_sequence + 1 = $2 and not ended";

  private static final String SET_STATE =
      "update admin.executions e set state = $4, state_changed_at = now(), state_principal = $5 where "
          + ExecutionIds.NAMED
          + " returning e.id";

  private ExecutionTable() {}

  /** The outbox row is there if records were stored with the execution. */
  public record Inserted(Optional<Long> outboxRow) {}

  /** Changes nothing, and answers empty, if the name is taken. Fails if its source is deleted. */
  public static Uni<Optional<Inserted>> insert(
      SqlClient sql, NewExecution execution, List<Outgoing> records) {
    LaunchedExecution launched = execution.launched();
    ExecutionInfo info = launched.launch().getAccepted().getInfo();
    WorkflowExecutionIdentifier id = info.getRef().getId();
    Identifier entity = info.getLaunchPlan();
    Identifier workflow = info.getWorkflow();

    return Statements.first(
            sql,
            INSERT,
            info.getRef().getUid(),
            id.getProject(),
            id.getDomain(),
            id.getName(),
            launched.acceptedAt(),
            execution.spec().getMetadata().getModeValue(),
            execution.spec().getMetadata().getPrincipal(),
            entity(entity),
            entity.getProject(),
            entity.getDomain(),
            entity.getName(),
            entity.getVersion(),
            workflow.getProject(),
            workflow.getDomain(),
            workflow.getName(),
            workflow.getVersion(),
            execution.spec(),
            execution.notifications(),
            launched.inputs(),
            execution.userInputs().equals(launched.inputs()) ? null : execution.userInputs(),
            execution.parentId().orElse(null),
            execution.replyTo().orElse(null),
            launched.deadline(),
            launched.demand().getParentCluster().isEmpty(),
            launched.launch(),
            launched.isPlaced() ? null : launched.demand(),
            launched.cluster(),
            launched.isPlaced() ? launched.acceptedAt() : null,
            (long) launched.launch().getPreludeCount(),
            launched.isPlaced() ? "UNDEFINED" : "QUEUED",
            execution.recursionHead().orElse(null),
            execution.tags().keySet(),
            execution.tags().values(),
            records.isEmpty() ? null : AdminOutbox.encode(records),
            execution.sourceId().orElse(null))
        .onFailure(e -> e instanceof PgException pg && NO_SUCH_KEY.equals(pg.getSqlState()))
        .transform(
            e -> ExecutionIds.missing(execution.spec().getMetadata().getReferenceExecution()))
        .map(created -> created.map(row -> new Inserted(Optional.ofNullable(row.getLong(0)))));
  }

  /** The value of the column {@code launch_entity}. */
  public static String entity(Identifier target) {
    return target.getResourceType() == ResourceType.TASK ? "task" : "launch_plan";
  }

  public static Uni<Optional<ExecutionRow>> find(SqlClient sql, WorkflowExecutionIdentifier id) {
    return select(sql, BY_NAME, id.getProject(), id.getDomain(), id.getName())
        .map(rows -> rows.stream().findFirst());
  }

  public static Uni<Optional<ExecutionRow>> lock(SqlClient sql, WorkflowExecutionIdentifier id) {
    return select(sql, BY_NAME + LOCK, id.getProject(), id.getDomain(), id.getName())
        .map(rows -> rows.stream().findFirst());
  }

  public static Uni<Optional<ExecutionRow>> findUnfinished(SqlClient sql, String uid) {
    return select(sql, SELECT + "uid = $1 and not ended", uid)
        .map(rows -> rows.stream().findFirst());
  }

  public static Uni<ExecutionRow> get(SqlClient sql, long id) {
    return select(sql, SELECT + "id = $1", id).map(rows -> rows.get(0));
  }

  /** For an execution that has ended, this is its outcome. */
  public static Uni<Transition> lastTransition(SqlClient sql, long id) {
    return Statements.one(sql, LAST_TRANSITION, id)
        .map(row -> Stored.message(row, "body", Transition.parser()));
  }

  /** Locks those of these that have not ended. */
  public static Uni<List<ExecutionRow>> lockUnfinished(SqlClient sql, Collection<Long> ids) {
    return select(sql, SELECT + "id = any($1) and not ended" + LOCK, ids);
  }

  /** Locks the unfinished children that the parent's nodes have launched. */
  public static Uni<List<ExecutionRow>> lockAwaitedChildren(SqlClient sql, long parentId) {
    return select(
        sql, SELECT + "parent_id = $1 and reply_to is not null and not ended" + LOCK, parentId);
  }

  /** Stores what admission made of waiting executions, by their ids. Those placed wait no more. */
  public static Uni<Void> update(SqlClient sql, Map<Long, LaunchedExecution> changed, Instant now) {
    if (changed.isEmpty()) {
      return Uni.createFrom().voidItem();
    }
    List<Tuple> batch = new ArrayList<>();
    changed.forEach(
        (id, launched) -> {
          long ownSequence = launched.launch().getPreludeCount();
          Instant admittedAt = launched.isPlaced() ? now : null;
          batch.add(
              Statements.tuple(id, launched.launch(), ownSequence, launched.cluster(), admittedAt));
        });
    return sql.preparedQuery(UPDATE).executeBatch(batch).replaceWithVoid();
  }

  /** Moves a locked execution into its parent's place. */
  public static Uni<Void> runInParentsPlace(SqlClient sql, long id, Launch launch) {
    return Statements.run(sql, RUN_IN_PARENTS_PLACE, id, launch, launch.getDemand());
  }

  public static Uni<Void> markAborting(
      SqlClient sql,
      long id,
      LaunchedExecution launched,
      String cause,
      String principal,
      Instant now) {
    long ownSequence = launched.launch().getPreludeCount();
    return Statements.run(
        sql, MARK_ABORTING, id, launched.launch(), ownSequence, cause, principal, now);
  }

  /** Counts the plan's unfinished executions. Other callers wait until this transaction ends. */
  public static Uni<Long> lockAndCount(SqlClient sql, Identifier plan) {
    Object[] name = {plan.getProject(), plan.getDomain(), plan.getName()};
    return Statements.rows(
            sql,
            "select pg_advisory_xact_lock(hashtextextended($1 || '/' || $2 || '/' || $3, 0))::text",
            name)
        .chain(() -> Statements.rows(sql, COUNT_UNFINISHED, name))
        .map(rows -> rows.get(0).getLong(0));
  }

  /** Archives an execution or makes it active again. */
  public static Uni<?> setState(
      SqlClient sql, WorkflowExecutionIdentifier id, ExecutionState state, String principal) {
    return ExecutionIds.get(sql, SET_STATE, id, state.getNumber(), principal);
  }

  /** Counts a transition as recorded without storing it, if it is the next one. */
  public static Uni<Void> skipTransition(SqlClient sql, String uid, long sequence) {
    return Statements.run(sql, SKIP_TRANSITION, uid, sequence);
  }

  private static Uni<List<ExecutionRow>> select(SqlClient sql, String query, Object... values) {
    return Statements.list(sql, query, ExecutionRow::new, values);
  }

  /**
   * All that is stored of an execution when it is created. It waits unless it is placed already.
   */
  public record NewExecution(
      LaunchedExecution launched,
      ExecutionSpec spec,
      NotificationList notifications,
      Data userInputs,
      Map<String, String> tags,
      Optional<Long> parentId,
      Optional<Long> sourceId,
      Optional<Long> recursionHead,
      Optional<ReplyTo> replyTo) {}
}
