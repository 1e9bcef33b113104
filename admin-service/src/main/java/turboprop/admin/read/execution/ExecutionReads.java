package turboprop.admin.read.execution;

import flyteidl.admin.Execution;
import flyteidl.admin.ExecutionList;
import flyteidl.admin.ExecutionState;
import flyteidl.admin.ExecutionUpdateRequest;
import flyteidl.admin.ExecutionUpdateResponse;
import flyteidl.admin.ResourceListRequest;
import flyteidl.admin.WorkflowExecutionGetDataResponse;
import flyteidl.core.WorkflowExecutionIdentifier;
import flyteidl.service.AdminServiceGrpc;
import io.quarkus.reactive.datasource.ReactiveDataSource;
import io.smallrye.mutiny.Uni;
import io.vertx.mutiny.sqlclient.Pool;
import jakarta.inject.Singleton;
import turboprop.admin.base.api.Caller;
import turboprop.admin.base.api.RpcProvider;
import turboprop.admin.base.api.Rpcs;
import turboprop.admin.base.error.InvalidRequest;
import turboprop.admin.base.name.IdentifierRules;
import turboprop.admin.base.rows.ExecutionIds;

/** Getting, listing and archiving executions. */
@Singleton
class ExecutionReads implements RpcProvider {
  private static final String GET =
      "select %s from admin.executions e where %s"
          .formatted(ExecutionView.COLUMNS, ExecutionIds.NAMED);

  private static final String SET_STATE =
      """
      update admin.executions e set state = $4, state_changed_at = now(), state_principal = $5
      where %s returning e.id
      """
          .formatted(ExecutionIds.NAMED);

  private final Pool pool;
  private final HistoryReader history;
  private final ExecutionPages pages;
  private final DataReplies replies;

  ExecutionReads(
      @ReactiveDataSource("admin") Pool pool, HistoryReader history, DataReplies replies) {
    this.pool = pool;
    this.history = history;
    this.pages = new ExecutionPages(pool);
    this.replies = replies;
  }

  @Override
  public void register(Rpcs rpcs) {
    rpcs.unary(AdminServiceGrpc.getGetExecutionMethod(), (request, caller) -> get(request.getId()));
    rpcs.unary(AdminServiceGrpc.getListExecutionsMethod(), (request, caller) -> list(request));
    rpcs.unary(AdminServiceGrpc.getUpdateExecutionMethod(), this::update);
    rpcs.unary(
        AdminServiceGrpc.getGetExecutionDataMethod(),
        (request, caller) -> data(request.getId(), caller));
  }

  private Uni<Execution> get(WorkflowExecutionIdentifier id) {
    return pool.preparedQuery(GET)
        .execute(ExecutionIds.named(id))
        .map(rows -> ExecutionView.full(ExecutionIds.found(id, rows)));
  }

  private Uni<ExecutionList> list(ResourceListRequest request) {
    IdentifierRules.require("project", request.getId().getProject());
    IdentifierRules.require("domain", request.getId().getDomain());
    return pages
        .fetch(request)
        .map(
            page ->
                ExecutionList.newBuilder()
                    .addAllExecutions(page.items())
                    .setToken(page.token())
                    .build());
  }

  private Uni<ExecutionUpdateResponse> update(ExecutionUpdateRequest request, Caller caller) {
    if (request.getState() == ExecutionState.UNRECOGNIZED) {
      throw new InvalidRequest(
          "Cannot update the execution: the state must be active or archived, got "
              + request.getStateValue());
    }
    return pool.preparedQuery(SET_STATE)
        .execute(
            ExecutionIds.named(request.getId())
                .addInteger(request.getStateValue())
                .addString(caller.subject()))
        .map(rows -> ExecutionIds.found(request.getId(), rows))
        .replaceWith(ExecutionUpdateResponse.getDefaultInstance());
  }

  @SuppressWarnings("deprecation") // See DataReplies.
  private Uni<WorkflowExecutionGetDataResponse> data(
      WorkflowExecutionIdentifier id, Caller caller) {
    WorkflowExecutionGetDataResponse.Builder reply = WorkflowExecutionGetDataResponse.newBuilder();
    var inputs = new DataReplies.Slot(reply::setFullInputs, reply::setInputs);
    var outputs = new DataReplies.Slot(reply::setFullOutputs, reply::setOutputs);
    return history
        .executionData(id)
        .chain(data -> replies.fill(data, 0, inputs, outputs, caller))
        .replaceWith(reply::build);
  }
}
