package turboprop.admin.history.watch;

import flyteidl.core.WorkflowExecutionIdentifier;
import io.quarkus.reactive.datasource.ReactiveDataSource;
import io.smallrye.mutiny.Multi;
import io.smallrye.mutiny.Uni;
import io.vertx.core.buffer.Buffer;
import io.vertx.mutiny.sqlclient.Pool;
import io.vertx.mutiny.sqlclient.Row;
import jakarta.enterprise.inject.Typed;
import jakarta.inject.Singleton;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Semaphore;
import turboprop.admin.base.api.RpcProvider;
import turboprop.admin.base.error.ResourceExhausted;
import turboprop.admin.base.rows.ExecutionIds;
import turboprop.admin.base.rows.Stored;
import turboprop.admin.store.ExecutionViewSql;
import turboprop.state.v1.Launch;
import turboprop.v1.ExecutionInfo;
import turboprop.v1.MutinyTurbopropServiceGrpc.TurbopropServiceImplBase;
import turboprop.v1.Transition;
import turboprop.v1.WatchExecutionRequest;

/** WatchExecution. Between reads, a stream holds no connection and at most one page. */
@Singleton
@Typed(RpcProvider.class)
final class WatchRpc extends TurbopropServiceImplBase implements RpcProvider {
  private static final int MAX_WATCHES = 50_000;
  private static final int READ_RETRIES = 6;

  private final Semaphore places = new Semaphore(MAX_WATCHES);
  private final Pool pool;
  private final Watchers watchers;

  WatchRpc(@ReactiveDataSource("admin") Pool pool, Watchers watchers) {
    this.pool = pool;
    this.watchers = watchers;
  }

  @Override
  public Multi<Transition> watchExecution(WatchExecutionRequest request) {
    if (!places.tryAcquire()) {
      throw new ResourceExhausted(
          "Cannot watch: this admin has reached its limit of %d open watches"
              .formatted(MAX_WATCHES));
    }
    // The number is unsigned, and one that Java reads as negative lies past every transition.
    long from = request.getFromSequence() < 0 ? Long.MAX_VALUE : request.getFromSequence();
    ExecutionWatch watch =
        new ExecutionWatch(
            next -> read(request, next), Math.max(1, from), request.getExecutionOnly());
    watchers.add(request.getId(), watch);
    return Multi.createBy()
        .repeating()
        .uni(watch::more)
        .whilst(news -> !watch.isFinished())
        .onItem()
        .transformToMultiAndConcatenate(news -> Multi.createFrom().iterable(shown(request, news)))
        .onTermination()
        .invoke(
            () -> {
              watchers.remove(request.getId(), watch);
              places.release();
            });
  }

  private static List<Transition> shown(WatchExecutionRequest request, List<Transition> news) {
    return request.getBrief()
        ? news.stream().flatMap(each -> BriefTransitions.of(each).stream()).toList()
        : news;
  }

  private Uni<ExecutionWatch.TransitionPage> read(WatchExecutionRequest request, long from) {
    WorkflowExecutionIdentifier id = request.getId();
    return ExecutionIds.find(
            pool, ExecutionViewSql.TRANSITIONS, id, from, request.getExecutionOnly())
        .onFailure()
        .retry()
        .withBackOff(Duration.ofMillis(100), Duration.ofSeconds(2))
        .atMost(READ_RETRIES)
        .map(row -> page(row.orElseThrow(() -> ExecutionIds.missing(id))));
  }

  private static ExecutionWatch.TransitionPage page(Row execution) {
    ExecutionInfo.Builder described =
        Stored.optional(execution, "launch", Launch.parser())
            .orElse(Launch.getDefaultInstance())
            .getAccepted()
            .getInfo()
            .toBuilder();
    described.getRefBuilder().setCluster(execution.getString("cluster"));
    ExecutionInfo info = described.build();
    List<Transition> transitions = new ArrayList<>();
    for (Buffer body : execution.getDelegate().getArrayOfBuffers("bodies")) {
      Transition stored = Stored.parse(body, Transition.parser());
      transitions.add(
          stored.hasExecution() ? stored : stored.toBuilder().setExecution(info).build());
    }
    boolean more = transitions.size() == ExecutionViewSql.WATCH_PAGE;
    long last =
        more
            ? transitions.get(ExecutionViewSql.WATCH_PAGE - 1).getSequence()
            : execution.getLong("last_sequence");
    return new ExecutionWatch.TransitionPage(
        execution.getString("uid"), transitions, last + 1, more, execution.getBoolean("ended"));
  }
}
