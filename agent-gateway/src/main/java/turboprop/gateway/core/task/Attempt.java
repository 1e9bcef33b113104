package turboprop.gateway.core.task;

import flyteidl.core.NodeExecutionIdentifier;
import flyteidl.core.TaskExecutionIdentifier;
import flyteidl.core.TaskTemplate;
import java.time.Duration;
import java.time.Instant;
import turboprop.runtime.machine.Records;
import turboprop.v1.AttemptId;
import turboprop.v1.ExecutionRef;
import turboprop.v1.LaunchAttempt;
import turboprop.v1.RunSettings;
import turboprop.workflow.Times;

/** One attempt, as a runner sees it. The template is loaded, even if it came by reference. */
public record Attempt(
    ExecutionRef execution, AttemptId id, LaunchAttempt launch, TaskTemplate template) {

  /** Short enough for a pod, and not unique among executions. */
  public String name() {
    return launch.getName();
  }

  /** Identifies the execution for good. */
  public String entity() {
    return Records.entity(execution);
  }

  public RunSettings settings() {
    return launch.getSettings();
  }

  public Instant acceptedAt() {
    return Times.instant(settings().getAcceptedAt());
  }

  public Duration queueingBudget() {
    return Times.duration(settings().getQueueingBudget());
  }

  public TaskExecutionIdentifier taskExecutionId() {
    return TaskExecutionIdentifier.newBuilder()
        .setTaskId(template.getId())
        .setNodeExecutionId(
            NodeExecutionIdentifier.newBuilder()
                .setNodeId(id.getNodeId())
                .setExecutionId(execution.getId()))
        .setRetryAttempt(id.getAttempt())
        .build();
  }

  public boolean declaresOutputs() {
    return template.getInterface().getOutputs().getVariablesCount() > 0;
  }

  /** For logs. It leaves out the inputs and the environment, which may be large or private. */
  @Override
  public String toString() {
    return Records.key(execution.getId()) + " " + Records.name(id);
  }
}
