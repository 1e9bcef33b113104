package turboprop.admin.read.execution;

import flyteidl.admin.TaskExecution;
import flyteidl.admin.TaskExecutionGetDataRequest;
import flyteidl.admin.TaskExecutionGetDataResponse;
import flyteidl.admin.TaskExecutionGetRequest;
import flyteidl.admin.TaskExecutionList;
import flyteidl.admin.TaskExecutionListRequest;
import flyteidl.core.NodeExecutionIdentifier;
import flyteidl.core.ResourceType;
import flyteidl.core.TaskExecutionIdentifier;
import flyteidl.service.MutinyAdminServiceGrpc.AdminServiceImplBase;
import io.quarkus.reactive.datasource.ReactiveDataSource;
import io.smallrye.mutiny.Multi;
import io.smallrye.mutiny.Uni;
import io.vertx.mutiny.sqlclient.Pool;
import jakarta.enterprise.inject.Typed;
import jakarta.inject.Singleton;
import java.util.List;
import turboprop.admin.base.api.Caller;
import turboprop.admin.base.api.RpcProvider;
import turboprop.admin.base.listing.ListQuery;
import turboprop.admin.base.listing.Page;
import turboprop.admin.base.rows.ExecutionIds;
import turboprop.admin.read.execution.CatalogFilter.VersionColumns;
import turboprop.admin.store.ExecutionListings;
import turboprop.admin.store.ExecutionViewSql;

/** Getting and listing task executions and their data. A node and a number identify one. */
@Singleton
@Typed(RpcProvider.class)
final class AttemptReads extends AdminServiceImplBase implements RpcProvider {
  private static final List<VersionColumns> VERSIONS =
      List.of(new VersionColumns(ResourceType.TASK, "task_"));

  private final Pool pool;
  private final CatalogFilter catalog;
  private final HistoryReader history;
  private final DataReplies replies;

  AttemptReads(
      @ReactiveDataSource("admin") Pool pool,
      HistoryReader history,
      DataReplies replies,
      CatalogFilter catalog) {
    this.pool = pool;
    this.catalog = catalog;
    this.history = history;
    this.replies = replies;
  }

  @Override
  public Uni<TaskExecution> getTaskExecution(TaskExecutionGetRequest request) {
    return find(request.getId()).chain(found -> view(found.subject()));
  }

  @Override
  public Uni<TaskExecutionGetDataResponse> getTaskExecutionData(
      TaskExecutionGetDataRequest request) {
    Caller caller = Caller.current();
    return find(request.getId()).chain(found -> data(found, caller));
  }

  private Uni<HistoryReader.WithData<StoredAttempt>> find(TaskExecutionIdentifier id) {
    return history.attempt(id.getNodeExecutionId(), id.getRetryAttempt());
  }

  private Uni<TaskExecution> view(StoredAttempt attempt) {
    return history.elements(attempt).map(attempt::view);
  }

  @Override
  public Uni<TaskExecutionList> listTaskExecutions(TaskExecutionListRequest request) {
    NodeExecutionIdentifier node = request.getNodeExecutionId();
    ListQuery query =
        ExecutionListings.ATTEMPTS
            .query(
                request.getFilters(), request.getSortBy(), request.getLimit(), request.getToken())
            .where("n.node_id = ?", ExecutionIds.nodeKey(node.getNodeId()));
    ExecutionIds.narrow(query, node.getExecutionId());
    return catalog
        .apply(query, VERSIONS, ListQuery::select)
        .chain(
            () ->
                Page.fetch(
                    pool,
                    query,
                    ExecutionViewSql.ATTEMPT_COLUMNS,
                    row -> StoredAttempt.of(node, row)))
        .chain(this::withElements);
  }

  private Uni<TaskExecutionList> withElements(Page<StoredAttempt> page) {
    return Multi.createFrom()
        .iterable(page.items())
        .onItem()
        .transformToUniAndConcatenate(this::view)
        .collect()
        .in(TaskExecutionList::newBuilder, TaskExecutionList.Builder::addTaskExecutions)
        .map(list -> list.setToken(page.token()).build());
  }

  @SuppressWarnings("deprecation") // See DataReplies.
  private Uni<TaskExecutionGetDataResponse> data(
      HistoryReader.WithData<StoredAttempt> found, Caller caller) {
    StoredAttempt attempt = found.subject();
    TaskExecutionGetDataResponse.Builder reply =
        TaskExecutionGetDataResponse.newBuilder()
            .setFlyteUrls(
                FlyteUrl.of(attempt.id(), FlyteUrl.Part.INPUTS)
                    .siblings(attempt.latest().getReport().getDeckUri()));
    var inputs = new DataReplies.Slot(reply::setFullInputs, reply::setInputs);
    var outputs = new DataReplies.Slot(reply::setFullOutputs, reply::setOutputs);
    return replies.fill(found.data(), 0, inputs, outputs, caller).replaceWith(reply::build);
  }
}
