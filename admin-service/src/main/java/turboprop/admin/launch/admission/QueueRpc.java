package turboprop.admin.launch.admission;

import flyteidl.core.Identifier;
import flyteidl.core.ResourceType;
import io.quarkus.reactive.datasource.ReactiveDataSource;
import io.smallrye.mutiny.Uni;
import io.vertx.mutiny.sqlclient.Pool;
import io.vertx.mutiny.sqlclient.Row;
import jakarta.enterprise.inject.Typed;
import jakarta.inject.Singleton;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import turboprop.admin.base.api.Caller;
import turboprop.admin.base.api.Permissions;
import turboprop.admin.base.api.Role;
import turboprop.admin.base.api.RpcProvider;
import turboprop.admin.base.rows.ExecutionIds;
import turboprop.admin.base.rows.Statements;
import turboprop.admin.base.rows.Stored;
import turboprop.admin.store.ExecutionQueueSql;
import turboprop.state.v1.Demand;
import turboprop.v1.ListQueueRequest;
import turboprop.v1.ListQueueResponse;
import turboprop.v1.MutinyTurbopropServiceGrpc.TurbopropServiceImplBase;

@Singleton
@Typed(RpcProvider.class)
final class QueueRpc extends TurbopropServiceImplBase implements RpcProvider {
  private static final int USUAL_LIMIT = 100;
  private static final int MAX_LIMIT = 10_000;

  private final Pool pool;
  private final AdmissionQueue admission;

  QueueRpc(@ReactiveDataSource("admin") Pool pool, AdmissionQueue admission) {
    this.pool = pool;
    this.admission = admission;
  }

  @Override
  public Uni<ListQueueResponse> listQueue(ListQueueRequest request) {
    Permissions permissions = Caller.current().permissions();
    long limit = Integer.toUnsignedLong(request.getLimit());
    return Statements.rows(
            pool,
            ExecutionQueueSql.LIST,
            request.getProject(),
            request.getDomain(),
            permissions.allows(Role.VIEWER, Permissions.EVERY_PROJECT),
            permissions.projects(),
            limit == 0 ? USUAL_LIMIT : Math.min(limit, MAX_LIMIT))
        .chain(
            rows ->
                rows.isEmpty()
                    ? Uni.createFrom().item(ListQueueResponse.getDefaultInstance())
                    : admission.capacity(pool).map(capacity -> reply(rows, capacity)));
  }

  private static ListQueueResponse reply(List<Row> rows, AdmissionCapacity capacity) {
    Map<Demand, String> reasons = new HashMap<>();
    var reply = ListQueueResponse.newBuilder();
    for (Row row : rows) {
      reply
          .setTotal(row.getLong("total"))
          .addExecutionsBuilder()
          .setId(ExecutionIds.of(row))
          .setLaunchPlan(launched(row))
          .setAcceptedAt(Stored.time(row, "created_at").orElseThrow())
          .setDeadline(Stored.time(row, "deadline").orElseThrow())
          .setWaitingFor(
              reasons.computeIfAbsent(
                  QueueReader.demand(row),
                  demand -> capacity.waitReasonOrTurn(demand).waitingFor()));
    }
    return reply.build();
  }

  private static Identifier launched(Row row) {
    boolean isTask = row.getString("launch_entity").equals("task");
    return Stored.identifier(row, isTask ? ResourceType.TASK : ResourceType.LAUNCH_PLAN, "launch_");
  }
}
