package turboprop.admin.read.execution;

import flyteidl.admin.Execution;
import flyteidl.admin.ExecutionList;
import flyteidl.admin.ExecutionState;
import flyteidl.admin.ExecutionUpdateRequest;
import flyteidl.admin.ExecutionUpdateResponse;
import flyteidl.admin.ResourceListRequest;
import flyteidl.admin.WorkflowExecutionGetDataRequest;
import flyteidl.admin.WorkflowExecutionGetDataResponse;
import flyteidl.admin.WorkflowExecutionGetRequest;
import flyteidl.core.WorkflowExecutionIdentifier;
import flyteidl.service.MutinyAdminServiceGrpc.AdminServiceImplBase;
import io.quarkus.reactive.datasource.ReactiveDataSource;
import io.smallrye.mutiny.Uni;
import io.vertx.mutiny.sqlclient.Pool;
import jakarta.enterprise.inject.Typed;
import jakarta.inject.Singleton;
import turboprop.admin.base.api.Caller;
import turboprop.admin.base.api.RpcProvider;
import turboprop.admin.base.error.InvalidRequest;
import turboprop.admin.base.name.IdentifierRules;
import turboprop.admin.base.rows.ExecutionIds;
import turboprop.admin.store.ExecutionTable;
import turboprop.admin.store.ExecutionViewSql;

@Singleton
@Typed(RpcProvider.class)
final class ExecutionReads extends AdminServiceImplBase implements RpcProvider {

  private final Pool pool;
  private final HistoryReader history;
  private final ExecutionPages pages;
  private final DataReplies replies;

  ExecutionReads(
      @ReactiveDataSource("admin") Pool pool,
      HistoryReader history,
      DataReplies replies,
      ExecutionPages pages) {
    this.pool = pool;
    this.history = history;
    this.pages = pages;
    this.replies = replies;
  }

  @Override
  public Uni<Execution> getExecution(WorkflowExecutionGetRequest request) {
    WorkflowExecutionIdentifier id = request.getId();
    return ExecutionIds.get(pool, ExecutionViewSql.EXECUTION, id).map(ExecutionView::full);
  }

  @Override
  public Uni<ExecutionList> listExecutions(ResourceListRequest request) {
    IdentifierRules.require("project", request.getId().getProject());
    IdentifierRules.require("domain", request.getId().getDomain());
    return pages
        .fetch(request)
        .map(page -> page.into(ExecutionList.newBuilder()::addAllExecutions).build());
  }

  @Override
  public Uni<ExecutionUpdateResponse> updateExecution(ExecutionUpdateRequest request) {
    if (request.getState() == ExecutionState.UNRECOGNIZED) {
      throw new InvalidRequest(
          "Cannot update the execution: the state must be active or archived, got "
              + request.getStateValue());
    }
    return ExecutionTable.setState(
            pool, request.getId(), request.getState(), Caller.current().subject())
        .replaceWith(ExecutionUpdateResponse.getDefaultInstance());
  }

  @SuppressWarnings("deprecation") // See DataReplies.
  @Override
  public Uni<WorkflowExecutionGetDataResponse> getExecutionData(
      WorkflowExecutionGetDataRequest request) {
    Caller caller = Caller.current();
    WorkflowExecutionGetDataResponse.Builder reply = WorkflowExecutionGetDataResponse.newBuilder();
    var inputs = new DataReplies.Slot(reply::setFullInputs, reply::setInputs);
    var outputs = new DataReplies.Slot(reply::setFullOutputs, reply::setOutputs);
    return history
        .executionData(request.getId())
        .chain(data -> replies.fill(data, 0, inputs, outputs, caller))
        .replaceWith(reply::build);
  }
}
