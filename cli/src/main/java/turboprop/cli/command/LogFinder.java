package turboprop.cli.command;

import flyteidl.admin.NodeExecution;
import flyteidl.admin.NodeExecutionGetRequest;
import flyteidl.admin.NodeExecutionListRequest;
import flyteidl.admin.Sort;
import flyteidl.admin.TaskExecution;
import flyteidl.admin.TaskExecutionListRequest;
import flyteidl.core.CatalogCacheStatus;
import flyteidl.core.NodeExecutionIdentifier;
import flyteidl.core.WorkflowExecutionIdentifier;
import flyteidl.event.ExternalResourceInfo;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import turboprop.cli.connection.AdminConnection;
import turboprop.cli.progress.DisplayState;
import turboprop.v1.ReadLogRequest;

/**
 * Chooses the log to show when the user has not named one in full: that of a failed task, else of a
 * running task, else of the latest. It looks into sub-workflows, maps and child executions.
 */
record LogFinder(AdminConnection connection, @Nullable Integer element, @Nullable Integer attempt) {
  private static final List<String> FILTERS_BY_PRIORITY =
      List.of(
          "value_in(phase,FAILED;FAILING;TIMED_OUT)",
          "value_in(phase,RUNNING;DYNAMIC_RUNNING)",
          "value_in(phase,SUCCEEDED;ABORTED)+ne(cache_status,CACHE_HIT)");
  private static final int CANDIDATES = 50;
  private static final String MAP = "container_array";

  Optional<ReadLogRequest> in(WorkflowExecutionIdentifier execution) {
    return under(execution, "");
  }

  /** For a dynamic task, this prefers the task's own log to its children's. */
  Optional<ReadLogRequest> at(NodeExecutionIdentifier id) {
    var request = NodeExecutionGetRequest.newBuilder().setId(id).build();
    NodeExecution node = connection.callFlyte(api -> api.getNodeExecution(request));
    return own(id).or(() -> inside(node));
  }

  private Optional<ReadLogRequest> under(WorkflowExecutionIdentifier execution, String parent) {
    var request =
        NodeExecutionListRequest.newBuilder()
            .setWorkflowExecutionId(execution)
            .setUniqueParentId(parent)
            .setSortBy(latestFirst("updated_at"))
            .setLimit(CANDIDATES);
    for (String filter : FILTERS_BY_PRIORITY) {
      request.setFilters(filter);
      var nodes = connection.callFlyte(api -> api.listNodeExecutions(request.build()));
      for (NodeExecution node : nodes.getNodeExecutionsList()) {
        Optional<ReadLogRequest> found = inside(node).or(() -> own(node.getId()));
        if (found.isPresent()) {
          return found;
        }
      }
    }
    return Optional.empty();
  }

  private Optional<ReadLogRequest> inside(NodeExecution node) {
    if (node.getClosure().hasWorkflowNodeMetadata()) {
      return in(node.getClosure().getWorkflowNodeMetadata().getExecutionId());
    }
    return node.getMetadata().getIsParentNode()
        ? under(node.getId().getExecutionId(), node.getId().getNodeId())
        : Optional.empty();
  }

  private Optional<ReadLogRequest> own(NodeExecutionIdentifier node) {
    return latestAttempt(node)
        .flatMap(
            latest -> {
              if (latest.getClosure().getTaskType().equals(MAP)) {
                return ofMap(node, latest.getClosure().getMetadata().getExternalResourcesList());
              }
              return element == null
                  ? Optional.of(request(node, latest.getId().getRetryAttempt()).build())
                  : Optional.empty();
            });
  }

  private Optional<ReadLogRequest> ofMap(
      NodeExecutionIdentifier node, List<ExternalResourceInfo> elements) {
    Optional<ExternalResourceInfo> chosen =
        elements.stream()
            .filter(each -> each.getCacheStatus() != CatalogCacheStatus.CACHE_HIT)
            .filter(each -> element == null || each.getIndex() == element)
            .min(Comparator.comparing(LogFinder::priority));
    if (chosen.filter(ExternalResourceInfo::hasWorkflowNodeMetadata).isPresent()) {
      var child = chosen.get().getWorkflowNodeMetadata().getExecutionId();
      return new LogFinder(connection, null, attempt).in(child);
    }
    // The list of a very large map leaves elements out, so one that is named is asked for anyway.
    return chosen
        .or(
            () ->
                Optional.ofNullable(element)
                    .filter(index -> !elements.isEmpty())
                    .map(index -> ExternalResourceInfo.newBuilder().setIndex(index).build()))
        .map(
            found -> {
              ReadLogRequest.Builder request = request(node, found.getRetryAttempt());
              request.getAttemptBuilder().setElement(found.getIndex());
              return request.build();
            });
  }

  private Optional<TaskExecution> latestAttempt(NodeExecutionIdentifier node) {
    var request =
        TaskExecutionListRequest.newBuilder()
            .setNodeExecutionId(node)
            .setSortBy(latestFirst("retry_attempt"))
            .setLimit(1)
            .build();
    var attempts = connection.callFlyte(api -> api.listTaskExecutions(request));
    return attempts.getTaskExecutionsList().stream().findFirst();
  }

  private ReadLogRequest.Builder request(NodeExecutionIdentifier node, int latest) {
    var request = ReadLogRequest.newBuilder().setId(node.getExecutionId());
    request
        .getAttemptBuilder()
        .setNodeId(node.getNodeId())
        .setAttempt(attempt == null ? latest : attempt);
    return request;
  }

  private static DisplayState priority(ExternalResourceInfo element) {
    return switch (element.getPhase()) {
      case FAILED, RETRYABLE_FAILED -> DisplayState.FAILED;
      case RUNNING -> DisplayState.RUNNING;
      case SUCCEEDED -> DisplayState.SUCCEEDED;
      case ABORTED -> DisplayState.ABORTED;
      default -> DisplayState.QUEUED;
    };
  }

  private static Sort latestFirst(String key) {
    return Sort.newBuilder().setKey(key).setDirection(Sort.Direction.DESCENDING).build();
  }
}
