package turboprop.admin.store;

import flyteidl.admin.ExecutionMetadata;
import flyteidl.admin.ExecutionState;
import flyteidl.core.CatalogCacheStatus;
import flyteidl.core.ExecutionError;
import flyteidl.core.NodeExecution;
import flyteidl.core.TaskExecution;
import flyteidl.core.WorkflowExecution;
import turboprop.admin.base.listing.Fields;
import turboprop.admin.base.listing.ListSchema;
import turboprop.admin.catalog.registry.CatalogFields;

/** The filter and sort fields of executions {@code e}, nodes {@code n} and attempts {@code a}. */
public final class ExecutionListings {
  static final String NODE_TABLES =
      "admin.executions e join admin.node_executions n on n.execution_id = e.id";
  static final String ATTEMPT_TABLES =
      NODE_TABLES
          + " join admin.task_executions a on a.execution_id = e.id and a.node_id = n.node_id";

  private static final Fields OF_EXECUTION =
      Fields.of()
          .text("execution_project", "e.project")
          .text("execution_domain", "e.domain")
          .text("execution_name", "e.name");

  private static final Fields EXECUTION =
      timed("execution", "e")
          .number("id", "e.id")
          .enumName("phase", "e.phase", WorkflowExecution.Phase.getDescriptor())
          .enumNumber("mode", "e.mode", ExecutionMetadata.ExecutionMode.getDescriptor())
          .enumNumber("state", "e.state", ExecutionState.getDescriptor())
          .text("user", "e.principal")
          .text("cluster", "e.cluster")
          .seconds("duration", "coalesce(e.duration, 0) / 1e9")
          .enumName("error_kind", "e.error_kind", ExecutionError.ErrorKind.getDescriptor())
          .text("error_code", "e.error_code")
          .text("abort_cause", "coalesce(e.abort_cause, '')")
          .text("launch_entity", "e.launch_entity");

  private static final Fields NODE =
      timed("node_execution", "n")
          .number("id", "n.first_sequence")
          .text("node_id", "n.node_id")
          .enumName("phase", "n.phase", NodeExecution.Phase.getDescriptor())
          .seconds("duration", duration("n"))
          .enumName("error_kind", "n.error_kind", ExecutionError.ErrorKind.getDescriptor())
          .text("error_code", "n.error_code")
          .enumName("cache_status", "n.cache_status", CatalogCacheStatus.getDescriptor());

  private static final Fields ATTEMPT =
      timed("task_execution", "a")
          .number("id", "a.attempt")
          .text("project", "a.task_project")
          .text("domain", "a.task_domain")
          .text("name", "a.task_name")
          .text("version", "a.task_version")
          .text("node_id", "a.node_id")
          .number("retry_attempt", "a.attempt")
          .enumName("phase", "a.phase", TaskExecution.Phase.getDescriptor())
          .number("phase_version", "a.reports - 1")
          .seconds("duration", duration("a"));

  private static final String TAGGED =
      "exists (select from admin.execution_tags g where g.execution_id = e.id and %s)";

  public static final ListSchema EXECUTIONS =
      ListSchema.of("execution", "admin.executions e", EXECUTION, "e.id")
          .guarded(
              "launch_plan",
              "e.launch_entity = 'launch_plan' and %s",
              registered(CatalogFields.launchPlan("e.launch_"::concat)))
          .guarded(
              "task",
              "e.launch_entity = 'task' and %s",
              registered(CatalogFields.task("e.launch_"::concat)))
          .joined("workflow", registered(CatalogFields.workflow("e.workflow_"::concat)))
          .guarded(
              "execution_tag", TAGGED, Fields.of().text("key", "g.key").text("value", "g.value"))
          .guarded("admin_tag", TAGGED, Fields.of().text("name", "g.key"));

  public static final ListSchema NODES =
      ListSchema.of("node_execution", NODE_TABLES, NODE, "n.first_sequence")
          .joined("execution", EXECUTION);

  public static final ListSchema ATTEMPTS =
      ListSchema.of("task_execution", ATTEMPT_TABLES, ATTEMPT, "a.attempt")
          .joined("execution", EXECUTION)
          .joined("node_execution", NODE)
          .joined("task", registered(CatalogFields.task("a.task_"::concat)));

  public static final ListSchema SIGNALS =
      ListSchema.of(
          "signal",
          "admin.signals s join admin.executions e on e.id = s.execution_id",
          OF_EXECUTION
              .number("id", "s.id")
              .timestamp("created_at", "s.created_at")
              .timestamp("updated_at", "s.updated_at")
              .text("signal_id", "s.signal_id"),
          "s.id");

  /**
   * The combinations of phase, mode and state that occur in a project's domain. It skips through
   * the index {@code executions_by_kind} from each to the next.
   */
  public static final String KINDS =
      """
      with recursive kinds as (
        (select project, domain, phase, mode, state from admin.executions
         where project = ? and domain = ? order by phase, mode, state limit 1)
        union all
        select next.* from kinds k cross join lateral (
          select project, domain, phase, mode, state from admin.executions
          where project = k.project and domain = k.domain
            and (phase, mode, state) > (k.phase, k.mode, k.state)
          order by phase, mode, state limit 1) next)
      select phase, mode, state from kinds
      """;

  private ExecutionListings() {}

  /** A row has only the identifier, which may also name a dynamic graph's unregistered task. */
  private static Fields registered(Fields version) {
    return version.foreignExcept("project", "domain", "name", "version");
  }

  private static Fields timed(String entity, String table) {
    return OF_EXECUTION
        .timestamp("created_at", table + ".created_at")
        .timestamp("updated_at", table + ".updated_at")
        .timestamp("started_at", table + ".started_at")
        .timestamp(entity + "_created_at", table + ".created_at")
        .timestamp(entity + "_updated_at", table + ".updated_at");
  }

  private static String duration(String table) {
    return "coalesce(case when T.ended then extract(epoch from T.updated_at - T.started_at) end, 0)"
        .replace("T.", table + ".");
  }
}
