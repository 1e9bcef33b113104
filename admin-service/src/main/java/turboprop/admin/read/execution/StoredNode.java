package turboprop.admin.read.execution;

import flyteidl.admin.NodeExecution;
import flyteidl.admin.NodeExecutionClosure;
import flyteidl.admin.NodeExecutionMetaData;
import flyteidl.admin.TaskNodeMetadata;
import flyteidl.admin.WorkflowNodeMetadata;
import flyteidl.core.CatalogCacheStatus;
import flyteidl.core.ExecutionError;
import flyteidl.core.NodeExecutionIdentifier;
import flyteidl.core.WorkflowExecutionIdentifier;
import io.vertx.mutiny.sqlclient.Row;
import java.util.Optional;
import turboprop.admin.base.rows.Stored;
import turboprop.v1.BlobRef;
import turboprop.v1.NodeChanged;
import turboprop.v1.Transition;

/**
 * A node as the history has it.
 *
 * @param phase differs from the latest transition's if the execution's end closed the node
 * @param graph a dynamic node's latest compiled graph
 * @param childExists a launch plan node names its child before the launch, which may be refused
 */
record StoredNode(
    NodeExecutionIdentifier id,
    NodeChanged latest,
    flyteidl.core.NodeExecution.Phase phase,
    Closures.Lifetime life,
    Optional<BlobRef> graph,
    boolean childExists) {

  private static final ExecutionError CUT_SHORT =
      ExecutionError.newBuilder()
          .setCode("NodeAborted")
          .setMessage("The execution ended before this node did")
          .build();

  static StoredNode of(WorkflowExecutionIdentifier execution, Row row) {
    NodeChanged latest = Stored.message(row, "latest", Transition.parser()).getNodeChanged();
    return new StoredNode(
        NodeExecutionIdentifier.newBuilder()
            .setExecutionId(execution)
            .setNodeId(latest.getNodeId())
            .build(),
        latest,
        flyteidl.core.NodeExecution.Phase.valueOf(row.getString("phase")),
        Closures.Lifetime.of(row),
        Stored.optional(row, "graph", BlobRef.parser()),
        row.getBoolean("child_exists"));
  }

  /** The graph, if it fits into a data reply. */
  Optional<BlobRef> graphForReply() {
    return graph.filter(blob -> blob.getSize() <= DataReplies.REPLY_BYTES);
  }

  NodeExecution full() {
    return NodeExecution.newBuilder()
        .setId(id)
        .setInputUri(FlyteUrl.of(id, FlyteUrl.Part.INPUTS).toString())
        .setClosure(closure())
        .setMetadata(
            NodeExecutionMetaData.newBuilder()
                .setSpecNodeId(latest.getSpecNodeId())
                .setRetryGroup(
                    latest.getParentNodeId().isEmpty()
                        ? ""
                        : Integer.toString(latest.getParentAttempt()))
                .setIsParentNode(isParent())
                .setIsDynamic(graph.isPresent() || latest.getKind() == NodeChanged.Kind.DYNAMIC)
                .setIsArray(latest.getKind() == NodeChanged.Kind.MAP)
                .setIsEager(latest.getIsEager()))
        .build();
  }

  NodeExecution listed() {
    NodeExecution.Builder node = full().toBuilder();
    if (node.getClosure().hasError()) {
      node.getClosureBuilder().setError(Closures.brief(node.getClosure().getError()));
    }
    return node.build();
  }

  /** flytekit throws on a dynamic node that claims to be a parent and whose data has no graph. */
  private boolean isParent() {
    return latest.getKind() == NodeChanged.Kind.BRANCH
        || latest.getKind() == NodeChanged.Kind.SUB_WORKFLOW
        || graphForReply().isPresent();
  }

  @SuppressWarnings("deprecation") // Clients still read `output_uri`.
  private NodeExecutionClosure closure() {
    NodeExecutionClosure.Builder closure =
        NodeExecutionClosure.newBuilder()
            .setPhase(phase)
            .setCreatedAt(life.created())
            .setUpdatedAt(life.updated())
            .setDeckUri(latest.getDeckUri())
            .setDynamicJobSpecUri(latest.getFutures().getUri());
    life.started().ifPresent(closure::setStartedAt);
    life.duration().ifPresent(closure::setDuration);
    if (latest.hasError()) {
      closure.setError(latest.getError());
    } else if (phase != latest.getPhase()) {
      closure.setError(CUT_SHORT);
    } else if (latest.hasOutputs()) {
      closure.setOutputUri(FlyteUrl.of(id, FlyteUrl.Part.OUTPUTS).locate(latest.getOutputs()));
    }
    if (childExists) {
      closure.setWorkflowNodeMetadata(
          WorkflowNodeMetadata.newBuilder().setExecutionId(latest.getChild()));
    } else if (runsTask()) {
      closure.setTaskNodeMetadata(taskMetadata());
    }
    return closure.build();
  }

  private boolean runsTask() {
    return latest.getKind() == NodeChanged.Kind.TASK
        || latest.getKind() == NodeChanged.Kind.DYNAMIC
        || latest.getCacheStatus() != CatalogCacheStatus.CACHE_DISABLED;
  }

  private TaskNodeMetadata taskMetadata() {
    TaskNodeMetadata.Builder task =
        TaskNodeMetadata.newBuilder()
            .setCacheStatusValue(latest.getCacheStatusValue())
            .setCheckpointUri(latest.getCheckpointUri());
    if (latest.hasCatalogKey()) {
      task.setCatalogKey(latest.getCatalogKey());
    }
    return task.build();
  }
}
