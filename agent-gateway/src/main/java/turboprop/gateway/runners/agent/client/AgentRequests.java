package turboprop.gateway.runners.agent.client;

import com.google.protobuf.ByteString;
import flyteidl.admin.CreateRequestHeader;
import flyteidl.admin.CreateTaskRequest;
import flyteidl.admin.DeleteTaskRequest;
import flyteidl.admin.GetTaskRequest;
import flyteidl.admin.TaskCategory;
import flyteidl.admin.TaskExecutionMetadata;
import flyteidl.core.Identity;
import flyteidl.core.LiteralMap;
import flyteidl.core.TaskTemplate;
import flyteidl.core.Variable;
import java.util.List;
import turboprop.gateway.core.task.Attempt;
import turboprop.v1.LaunchAttempt;
import turboprop.v1.RunSettings;

/** Builds what is sent to an agent. Old agents read only the deprecated {@code task_type}. */
@SuppressWarnings("deprecation")
public final class AgentRequests {
  private AgentRequests() {}

  /** The {@code arguments} are the container's, with their placeholders filled in. */
  public static CreateTaskRequest create(
      Attempt attempt, List<String> arguments, LiteralMap inputs, String outputPrefix) {
    TaskTemplate template = attempt.template();
    if (!arguments.equals(template.getContainer().getArgsList())) {
      var container = template.getContainer().toBuilder().clearArgs().addAllArgs(arguments);
      template = template.toBuilder().setContainer(container).build();
    }
    return CreateTaskRequest.newBuilder()
        .setTemplate(template)
        .setInputs(inputs)
        .setOutputPrefix(outputPrefix)
        .setTaskExecutionMetadata(metadata(attempt))
        .build();
  }

  static CreateRequestHeader header(CreateTaskRequest request) {
    return CreateRequestHeader.newBuilder()
        .setTemplate(request.getTemplate())
        .setOutputPrefix(request.getOutputPrefix())
        .setTaskExecutionMetadata(request.getTaskExecutionMetadata())
        .build();
  }

  public static GetTaskRequest get(TaskTemplate task, ByteString handle, String outputPrefix) {
    return GetTaskRequest.newBuilder()
        .setTaskType(task.getType())
        .setTaskCategory(category(task))
        .setResourceMeta(handle)
        .setOutputPrefix(outputPrefix)
        .build();
  }

  public static DeleteTaskRequest delete(TaskTemplate task, ByteString handle) {
    return DeleteTaskRequest.newBuilder()
        .setTaskType(task.getType())
        .setTaskCategory(category(task))
        .setResourceMeta(handle)
        .build();
  }

  /** Keeps only what polling and reading the outcome need, so a long job holds little memory. */
  public static Attempt slimmed(Attempt attempt) {
    TaskTemplate full = attempt.template();
    var template =
        TaskTemplate.newBuilder()
            .setType(full.getType())
            .setTaskTypeVersion(full.getTaskTypeVersion());
    if (full.getMetadata().hasGeneratesDeck()) {
      template.getMetadataBuilder().setGeneratesDeck(full.getMetadata().getGeneratesDeck());
    }
    var outputs = template.getInterfaceBuilder().getOutputsBuilder();
    full.getInterface()
        .getOutputs()
        .getVariablesMap()
        .forEach(
            (name, output) ->
                outputs.putVariables(
                    name, Variable.newBuilder().setType(output.getType()).build()));
    LaunchAttempt launch =
        LaunchAttempt.newBuilder()
            .setName(attempt.name())
            .setAppendsIndex(attempt.launch().getAppendsIndex())
            .setSettings(
                RunSettings.newBuilder()
                    .setRawOutputPrefix(attempt.settings().getRawOutputPrefix()))
            .build();
    return new Attempt(attempt.execution(), attempt.id(), launch, template.build());
  }

  private static TaskCategory category(TaskTemplate task) {
    return TaskCategory.newBuilder()
        .setName(task.getType())
        .setVersion(task.getTaskTypeVersion())
        .build();
  }

  private static TaskExecutionMetadata metadata(Attempt attempt) {
    LaunchAttempt launch = attempt.launch();
    RunSettings settings = attempt.settings();
    Identity identity = settings.getSecurityContext().getRunAs();
    var metadata =
        TaskExecutionMetadata.newBuilder()
            .setTaskExecutionId(attempt.taskExecutionId())
            .setNamespace(settings.getNamespace())
            .putAllLabels(settings.getLabelsMap())
            .putAllAnnotations(settings.getAnnotationsMap())
            .setK8SServiceAccount(identity.getK8SServiceAccount())
            .setIdentity(identity)
            .setMaxAttempts(launch.getMaxAttempts())
            .setInterruptible(launch.getInterruptible());
    if (launch.hasOverrides()) {
      metadata.setOverrides(launch.getOverrides());
    }
    settings
        .getEnvsList()
        .forEach(env -> metadata.putEnvironmentVariables(env.getKey(), env.getValue()));
    return metadata.build();
  }
}
