package turboprop.admin.read.execution;

import flyteidl.admin.DynamicNodeWorkflowResponse;
import flyteidl.admin.DynamicWorkflowNodeMetadata;
import flyteidl.admin.GetDynamicNodeWorkflowRequest;
import flyteidl.admin.NodeExecution;
import flyteidl.admin.NodeExecutionForTaskListRequest;
import flyteidl.admin.NodeExecutionGetDataRequest;
import flyteidl.admin.NodeExecutionGetDataResponse;
import flyteidl.admin.NodeExecutionGetRequest;
import flyteidl.admin.NodeExecutionList;
import flyteidl.admin.NodeExecutionListRequest;
import flyteidl.core.CompiledWorkflowClosure;
import flyteidl.core.NodeExecutionIdentifier;
import flyteidl.core.WorkflowExecutionIdentifier;
import flyteidl.service.MutinyAdminServiceGrpc.AdminServiceImplBase;
import io.quarkus.reactive.datasource.ReactiveDataSource;
import io.smallrye.mutiny.Uni;
import io.vertx.mutiny.sqlclient.Pool;
import jakarta.enterprise.inject.Typed;
import jakarta.inject.Singleton;
import turboprop.admin.base.api.Caller;
import turboprop.admin.base.api.RpcProvider;
import turboprop.admin.base.error.NotFound;
import turboprop.admin.base.listing.ListQuery;
import turboprop.admin.base.listing.Page;
import turboprop.admin.base.rows.ExecutionIds;
import turboprop.admin.base.rows.Stored;
import turboprop.admin.store.ExecutionListings;
import turboprop.admin.store.ExecutionViewSql;
import turboprop.runtime.blob.Blobs;
import turboprop.v1.BlobRef;

@Singleton
@Typed(RpcProvider.class)
final class NodeReads extends AdminServiceImplBase implements RpcProvider {
  private final Pool pool;
  private final HistoryReader history;
  private final DataReplies replies;
  private final Blobs blobs;

  NodeReads(
      @ReactiveDataSource("admin") Pool pool,
      HistoryReader history,
      DataReplies replies,
      Blobs blobs) {
    this.pool = pool;
    this.history = history;
    this.replies = replies;
    this.blobs = blobs;
  }

  @Override
  public Uni<NodeExecution> getNodeExecution(NodeExecutionGetRequest request) {
    return history.node(request.getId()).map(node -> node.subject().full());
  }

  @Override
  public Uni<NodeExecutionGetDataResponse> getNodeExecutionData(
      NodeExecutionGetDataRequest request) {
    Caller caller = Caller.current();
    return history.node(request.getId()).chain(node -> data(node, caller));
  }

  @Override
  public Uni<NodeExecutionList> listNodeExecutions(NodeExecutionListRequest request) {
    WorkflowExecutionIdentifier execution = request.getWorkflowExecutionId();
    String parentId = request.getUniqueParentId();
    ListQuery query =
        ExecutionListings.NODES
            .query(
                request.getFilters(), request.getSortBy(), request.getLimit(), request.getToken())
            .where("n.parent_node_id = ?", Stored.text(parentId));
    NodeExecutionIdentifier parent =
        NodeExecutionIdentifier.newBuilder().setExecutionId(execution).setNodeId(parentId).build();
    // Only an empty page can be that of a parent that does not exist.
    return page(execution, query)
        .call(
            list ->
                parentId.isEmpty() || list.getNodeExecutionsCount() > 0
                    ? Uni.createFrom().voidItem()
                    : history.node(parent));
  }

  @Override
  public Uni<NodeExecutionList> listNodeExecutionsForTask(NodeExecutionForTaskListRequest request) {
    NodeExecutionIdentifier parent = request.getTaskExecutionId().getNodeExecutionId();
    int attempt = request.getTaskExecutionId().getRetryAttempt();
    ListQuery query =
        ExecutionListings.NODES
            .query(
                request.getFilters(), request.getSortBy(), request.getLimit(), request.getToken())
            .where("n.parent_node_id = ?", ExecutionIds.nodeKey(parent.getNodeId()))
            .where("n.parent_attempt = ?", attempt);
    return history.attempt(parent, attempt).chain(() -> page(parent.getExecutionId(), query));
  }

  private Uni<NodeExecutionList> page(WorkflowExecutionIdentifier execution, ListQuery query) {
    ExecutionIds.narrow(query, execution);
    return Page.fetch(
            pool,
            query,
            ExecutionViewSql.NODE_COLUMNS,
            row -> StoredNode.of(execution, row).listed())
        .map(page -> page.into(NodeExecutionList.newBuilder()::addAllNodeExecutions).build());
  }

  @SuppressWarnings("deprecation") // See DataReplies.
  private Uni<NodeExecutionGetDataResponse> data(
      HistoryReader.WithData<StoredNode> found, Caller caller) {
    StoredNode node = found.subject();
    NodeExecutionGetDataResponse.Builder reply =
        NodeExecutionGetDataResponse.newBuilder()
            .setFlyteUrls(
                FlyteUrl.of(node.id(), FlyteUrl.Part.INPUTS).siblings(node.latest().getDeckUri()));
    var inputs = new DataReplies.Slot(reply::setFullInputs, reply::setInputs);
    var outputs = new DataReplies.Slot(reply::setFullOutputs, reply::setOutputs);
    long graphBytes = node.graphForReply().map(BlobRef::getSize).orElse(0L);
    return replies
        .fill(found.data(), graphBytes, inputs, outputs, caller)
        .call(() -> addGraph(node, reply))
        .replaceWith(reply::build);
  }

  private Uni<?> addGraph(StoredNode node, NodeExecutionGetDataResponse.Builder reply) {
    if (node.graphForReply().isEmpty()) {
      return Uni.createFrom().voidItem();
    }
    return blobs
        .read(node.graphForReply().get(), CompiledWorkflowClosure.parser())
        .invoke(
            graph ->
                reply.setDynamicWorkflow(
                    DynamicWorkflowNodeMetadata.newBuilder()
                        .setId(graph.getPrimary().getTemplate().getId())
                        .setCompiledWorkflow(graph)
                        .setDynamicJobSpecUri(node.latest().getFutures().getUri())));
  }

  @Override
  public Uni<DynamicNodeWorkflowResponse> getDynamicNodeWorkflow(
      GetDynamicNodeWorkflowRequest request) {
    NodeExecutionIdentifier id = request.getId();
    return history
        .node(id)
        .map(node -> node.subject().graph().orElseThrow(() -> noGraph(id)))
        .chain(graph -> blobs.read(graph, CompiledWorkflowClosure.parser()))
        .map(graph -> DynamicNodeWorkflowResponse.newBuilder().setCompiledWorkflow(graph).build());
  }

  private static NotFound noGraph(NodeExecutionIdentifier id) {
    return new NotFound("There is no dynamic workflow in " + HistoryReader.describe(id));
  }
}
