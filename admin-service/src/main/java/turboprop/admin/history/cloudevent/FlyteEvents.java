package turboprop.admin.history.cloudevent;

import flyteidl.core.LiteralMap;
import flyteidl.core.NodeExecutionIdentifier;
import flyteidl.core.TaskExecution;
import flyteidl.event.EventReason;
import flyteidl.event.ExternalResourceInfo;
import flyteidl.event.NodeExecutionEvent;
import flyteidl.event.ParentNodeExecutionMetadata;
import flyteidl.event.TaskExecutionEvent;
import flyteidl.event.TaskExecutionMetadata;
import flyteidl.event.TaskNodeMetadata;
import flyteidl.event.WorkflowExecutionEvent;
import flyteidl.event.WorkflowNodeMetadata;
import java.util.function.Consumer;
import turboprop.admin.base.rows.Phases;
import turboprop.admin.store.ElementChange;
import turboprop.v1.AttemptChanged;
import turboprop.v1.AttemptReport;
import turboprop.v1.Data;
import turboprop.v1.ElementChanged;
import turboprop.v1.ExecutionChanged;
import turboprop.v1.NodeChanged;
import turboprop.v1.Transition;

/** A transition as the event that Flyte's propeller would have sent for it. */
final class FlyteEvents {
  /** Tells a reader that nodes have parents, and that a map's elements are external resources. */
  private static final int EVENT_VERSION = 1;

  private FlyteEvents() {}

  static WorkflowExecutionEvent workflow(Transition transition) {
    ExecutionChanged change = transition.getExecutionChanged();
    WorkflowExecutionEvent.Builder event =
        WorkflowExecutionEvent.newBuilder()
            .setExecutionId(transition.getExecution().getRef().getId())
            .setProducerId(cluster(transition))
            .setPhaseValue(change.getPhaseValue())
            .setOccurredAt(transition.getOccurredAt());
    put(change.getOutputs(), event::setOutputData, event::setOutputUri);
    if (change.hasError()) {
      event.setError(change.getError());
    }
    return event.build();
  }

  static NodeExecutionEvent node(Transition transition) {
    NodeChanged node = transition.getNodeChanged();
    NodeChanged.Kind kind = node.getKind();
    boolean isDynamic = kind == NodeChanged.Kind.DYNAMIC;
    NodeExecutionEvent.Builder event =
        NodeExecutionEvent.newBuilder()
            .setId(nodeId(transition, node.getNodeId()))
            .setProducerId(cluster(transition))
            .setPhaseValue(node.getPhaseValue())
            .setOccurredAt(transition.getOccurredAt())
            .setReportedAt(transition.getOccurredAt())
            .setSpecNodeId(node.getSpecNodeId())
            .setEventVersion(EVENT_VERSION)
            .setIsParent(
                isDynamic
                    || kind == NodeChanged.Kind.BRANCH
                    || kind == NodeChanged.Kind.SUB_WORKFLOW)
            .setIsDynamic(isDynamic)
            .setIsArray(kind == NodeChanged.Kind.MAP)
            .setIsEager(node.getIsEager())
            .setDeckUri(node.getDeckUri());
    put(node.getInputs(), event::setInputData, event::setInputUri);
    put(node.getOutputs(), event::setOutputData, event::setOutputUri);
    if (node.hasError()) {
      event.setError(node.getError());
    }
    if (!node.getParentNodeId().isEmpty()) {
      event
          .setParentNodeMetadata(
              ParentNodeExecutionMetadata.newBuilder().setNodeId(node.getParentNodeId()))
          .setRetryGroup(Integer.toString(node.getParentAttempt()));
    }
    if (node.hasChild()) {
      event.setWorkflowNodeMetadata(
          WorkflowNodeMetadata.newBuilder().setExecutionId(node.getChild()));
    } else if (isDynamic || kind == NodeChanged.Kind.TASK) {
      event.setTaskNodeMetadata(taskMetadata(node));
    }
    return event.build();
  }

  static TaskExecutionEvent task(Transition transition, EventContext context) {
    TaskExecutionEvent.Builder event =
        transition.hasAttemptChanged() ? attempt(transition) : element(transition, context);
    return event
        .setProducerId(cluster(transition))
        .setOccurredAt(transition.getOccurredAt())
        .setReportedAt(transition.getOccurredAt())
        // Flyte asks only that the version rises from one event of a phase to the next.
        .setPhaseVersion((int) transition.getSequence())
        .setEventVersion(EVENT_VERSION)
        .build();
  }

  @SuppressWarnings("deprecation") // Older consumers read `reason`.
  private static TaskExecutionEvent.Builder attempt(Transition transition) {
    AttemptChanged attempt = transition.getAttemptChanged();
    AttemptReport report = attempt.getReport();
    TaskExecutionEvent.Builder event =
        TaskExecutionEvent.newBuilder()
            .setTaskId(attempt.getTask())
            .setParentNodeExecutionId(nodeId(transition, attempt.getId().getNodeId()))
            .setRetryAttempt(attempt.getId().getAttempt())
            .setPhaseValue(phaseValue(report))
            .addAllLogs(report.getLogsList())
            .setTaskType(attempt.getTaskType())
            .setReason(report.getReason())
            .setMetadata(
                TaskExecutionMetadata.newBuilder()
                    .setGeneratedName(attempt.getName())
                    .setPluginIdentifier(report.getPlugin())
                    .setInstanceClass(
                        attempt.getInterruptible()
                            ? TaskExecutionMetadata.InstanceClass.INTERRUPTIBLE
                            : TaskExecutionMetadata.InstanceClass.DEFAULT));
    put(report.getOutputs(), event::setOutputData, event::setOutputUri);
    if (report.hasError()) {
      event.setError(report.getError());
    }
    if (report.hasCustomInfo()) {
      event.setCustomInfo(report.getCustomInfo());
    }
    if (!report.getReason().isEmpty()) {
      event.addReasons(
          EventReason.newBuilder()
              .setReason(report.getReason())
              .setOccurredAt(transition.getOccurredAt()));
    }
    return event;
  }

  /** Flyte reports an element as an event of the running map task that it belongs to. */
  private static TaskExecutionEvent.Builder element(Transition transition, EventContext context) {
    ElementChanged element = transition.getElementChanged();
    int phase = phaseValue(element.getReport());
    boolean isRetried = phase == TaskExecution.Phase.FAILED_VALUE && !element.getSettled();
    ExternalResourceInfo.Builder resource =
        ElementChange.summary(element).toBuilder()
            .setPhaseValue(isRetried ? TaskExecution.Phase.RETRYABLE_FAILED_VALUE : phase);
    TaskExecutionEvent.Builder event =
        TaskExecutionEvent.newBuilder()
            .setParentNodeExecutionId(nodeId(transition, element.getId().getNodeId()))
            .setPhase(TaskExecution.Phase.RUNNING)
            .setTaskType("container_array")
            .setMetadata(TaskExecutionMetadata.newBuilder().addExternalResources(resource));
    context.attempt().ifPresent(map -> event.setTaskId(map.task()));
    return event;
  }

  /** A phase that this build does not know keeps its number. */
  private static int phaseValue(AttemptReport report) {
    TaskExecution.Phase phase = Phases.inFlyte(report);
    return phase == TaskExecution.Phase.UNRECOGNIZED ? report.getPhaseValue() : phase.getNumber();
  }

  private static TaskNodeMetadata taskMetadata(NodeChanged node) {
    TaskNodeMetadata.Builder task =
        TaskNodeMetadata.newBuilder()
            .setCacheStatusValue(node.getCacheStatusValue())
            .setCheckpointUri(node.getCheckpointUri());
    if (node.hasCatalogKey()) {
      task.setCatalogKey(node.getCatalogKey());
    }
    return task.build();
  }

  private static void put(Data data, Consumer<LiteralMap> inline, Consumer<String> uri) {
    if (data.hasInline()) {
      inline.accept(data.getInline());
    } else if (data.hasBlob()) {
      uri.accept(data.getBlob().getUri());
    }
  }

  private static NodeExecutionIdentifier nodeId(Transition transition, String node) {
    return NodeExecutionIdentifier.newBuilder()
        .setExecutionId(transition.getExecution().getRef().getId())
        .setNodeId(node)
        .build();
  }

  private static String cluster(Transition transition) {
    return transition.getExecution().getRef().getCluster();
  }
}
