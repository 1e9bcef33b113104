package turboprop.admin.operate.retention;

import io.quarkus.reactive.datasource.ReactiveDataSource;
import io.smallrye.mutiny.Uni;
import io.smallrye.mutiny.infrastructure.Infrastructure;
import io.vertx.mutiny.sqlclient.Pool;
import jakarta.inject.Singleton;
import turboprop.admin.base.api.RpcProvider;
import turboprop.admin.base.api.Rpcs;
import turboprop.v1.DeleteExecutionResponse;
import turboprop.v1.EvictCacheResponse;
import turboprop.v1.TurbopropServiceGrpc;

/** DeleteExecution and EvictCache. */
@Singleton
final class RetentionRpcs implements RpcProvider {
  private final Sql sql;
  private final Janitor janitor;

  RetentionRpcs(@ReactiveDataSource("admin") Pool pool, Janitor janitor) {
    this.sql = new Sql(pool);
    this.janitor = janitor;
  }

  @Override
  public void register(Rpcs rpcs) {
    rpcs.unary(
        TurbopropServiceGrpc.getDeleteExecutionMethod(),
        (request, caller) ->
            thenSweep(
                    Uni.createFrom()
                        .item(() -> new Families(sql).delete(request.getId()))
                        .invoke(janitor::count))
                .map(
                    count ->
                        DeleteExecutionResponse.newBuilder().setDeletedExecutions(count).build()));
    rpcs.unary(
        TurbopropServiceGrpc.getEvictCacheMethod(),
        (request, caller) ->
            thenSweep(Uni.createFrom().item(() -> new Evictions(sql).ofNode(request)))
                .map(count -> EvictCacheResponse.newBuilder().setEvictedEntries(count).build()));
  }

  private Uni<Long> thenSweep(Uni<Long> blocking) {
    return blocking.invoke(janitor::nudge).runSubscriptionOn(Infrastructure.getDefaultWorkerPool());
  }
}
