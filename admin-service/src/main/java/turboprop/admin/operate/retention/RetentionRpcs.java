package turboprop.admin.operate.retention;

import io.quarkus.reactive.datasource.ReactiveDataSource;
import io.smallrye.mutiny.Uni;
import io.smallrye.mutiny.infrastructure.Infrastructure;
import io.vertx.mutiny.sqlclient.Pool;
import jakarta.enterprise.inject.Typed;
import jakarta.inject.Singleton;
import turboprop.admin.base.api.RpcProvider;
import turboprop.v1.DeleteExecutionRequest;
import turboprop.v1.DeleteExecutionResponse;
import turboprop.v1.EvictCacheRequest;
import turboprop.v1.EvictCacheResponse;
import turboprop.v1.MutinyTurbopropServiceGrpc.TurbopropServiceImplBase;

@Singleton
@Typed(RpcProvider.class)
final class RetentionRpcs extends TurbopropServiceImplBase implements RpcProvider {
  private final BlockingSql sql;
  private final RetentionJob retention;

  RetentionRpcs(@ReactiveDataSource("admin") Pool pool, RetentionJob retention) {
    this.sql = new BlockingSql(pool);
    this.retention = retention;
  }

  @Override
  public Uni<DeleteExecutionResponse> deleteExecution(DeleteExecutionRequest request) {
    return thenSweep(
            Uni.createFrom()
                .item(() -> new ExecutionDeletion(sql).delete(request.getId()))
                .invoke(retention::count))
        .map(count -> DeleteExecutionResponse.newBuilder().setDeletedExecutions(count).build());
  }

  @Override
  public Uni<EvictCacheResponse> evictCache(EvictCacheRequest request) {
    return thenSweep(Uni.createFrom().item(() -> new CacheEviction(sql).ofNode(request)))
        .map(count -> EvictCacheResponse.newBuilder().setEvictedEntries(count).build());
  }

  private Uni<Long> thenSweep(Uni<Long> blocking) {
    return blocking
        .invoke(retention::nudge)
        .runSubscriptionOn(Infrastructure.getDefaultWorkerPool());
  }
}
