package turboprop.admin.launch.admission;

import flyteidl.core.Identifier;
import flyteidl.core.ResourceType;
import flyteidl.core.WorkflowExecutionIdentifier;
import io.quarkus.reactive.datasource.ReactiveDataSource;
import io.smallrye.mutiny.Uni;
import io.vertx.mutiny.sqlclient.Pool;
import io.vertx.mutiny.sqlclient.Row;
import io.vertx.mutiny.sqlclient.RowSet;
import io.vertx.mutiny.sqlclient.Tuple;
import jakarta.enterprise.inject.Typed;
import jakarta.inject.Singleton;
import java.util.HashMap;
import java.util.Map;
import turboprop.admin.base.api.Caller;
import turboprop.admin.base.api.Permissions;
import turboprop.admin.base.api.Role;
import turboprop.admin.base.api.RpcProvider;
import turboprop.state.v1.Demand;
import turboprop.v1.ListQueueRequest;
import turboprop.v1.ListQueueResponse;
import turboprop.v1.MutinyTurbopropServiceGrpc.TurbopropServiceImplBase;
import turboprop.workflow.Times;

/** ListQueue. */
@Singleton
@Typed(RpcProvider.class)
final class QueueRpc extends TurbopropServiceImplBase implements RpcProvider {
  private static final int USUAL_LIMIT = 100;
  private static final int MAX_LIMIT = 10_000;

  private static final String LIST =
      """
      select project, domain, name, created_at, deadline, lane, count(*) over () as total,
             launch_entity, launch_project, launch_domain, launch_name, launch_version
      from admin.executions
      where lane is not null and $1 in ('', project) and $2 in ('', domain)
        and ($3 or project = any($4))
      order by deadline, id limit $5
      """;

  private final Pool pool;
  private final AdmissionQueue admission;

  QueueRpc(@ReactiveDataSource("admin") Pool pool, AdmissionQueue admission) {
    this.pool = pool;
    this.admission = admission;
  }

  @Override
  public Uni<ListQueueResponse> listQueue(ListQueueRequest request) {
    return list(request, Caller.current().permissions());
  }

  private Uni<ListQueueResponse> list(ListQueueRequest request, Permissions permissions) {
    long limit = Integer.toUnsignedLong(request.getLimit());
    Tuple parameters =
        Tuple.of(request.getProject(), request.getDomain())
            .addBoolean(permissions.allows(Role.VIEWER, Permissions.EVERY_PROJECT))
            .addValue(permissions.projects().toArray(String[]::new))
            .addLong(limit == 0 ? USUAL_LIMIT : Math.min(limit, MAX_LIMIT));
    return pool.preparedQuery(LIST)
        .execute(parameters)
        .chain(
            rows ->
                rows.size() == 0
                    ? Uni.createFrom().item(ListQueueResponse.getDefaultInstance())
                    : admission.capacity(pool).map(capacity -> reply(rows, capacity)));
  }

  private static ListQueueResponse reply(RowSet<Row> rows, AdmissionCapacity capacity) {
    Map<Demand, String> reasons = new HashMap<>();
    var reply = ListQueueResponse.newBuilder();
    for (Row row : rows) {
      reply
          .setTotal(row.getLong("total"))
          .addExecutionsBuilder()
          .setId(
              WorkflowExecutionIdentifier.newBuilder()
                  .setProject(row.getString("project"))
                  .setDomain(row.getString("domain"))
                  .setName(row.getString("name")))
          .setLaunchPlan(launched(row))
          .setAcceptedAt(Times.timestamp(row.getOffsetDateTime("created_at").toInstant()))
          .setDeadline(Times.timestamp(row.getOffsetDateTime("deadline").toInstant()))
          .setWaitingFor(
              reasons.computeIfAbsent(
                  QueueTable.demand(row),
                  demand -> capacity.waitReasonOrTurn(demand).waitingFor()));
    }
    return reply.build();
  }

  private static Identifier.Builder launched(Row row) {
    boolean isTask = row.getString("launch_entity").equals("task");
    return Identifier.newBuilder()
        .setResourceType(isTask ? ResourceType.TASK : ResourceType.LAUNCH_PLAN)
        .setProject(row.getString("launch_project"))
        .setDomain(row.getString("launch_domain"))
        .setName(row.getString("launch_name"))
        .setVersion(row.getString("launch_version"));
  }
}
