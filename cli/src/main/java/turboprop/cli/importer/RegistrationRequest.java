package turboprop.cli.importer;

import flyteidl.admin.DescriptionEntity;
import flyteidl.admin.LaunchPlanCreateRequest;
import flyteidl.admin.ObjectGetRequest;
import flyteidl.admin.TaskCreateRequest;
import flyteidl.admin.TaskSpec;
import flyteidl.admin.WorkflowCreateRequest;
import flyteidl.admin.WorkflowSpec;
import flyteidl.core.Identifier;
import flyteidl.core.ResourceType;
import flyteidl.service.AdminServiceGrpc;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.stream.Stream;
import turboprop.workflow.compiler.CalleeIds;
import turboprop.workflow.compiler.Decompiler;

/** The request that registers a version in the target, after the versions that it needs. */
record RegistrationRequest(List<Identifier> needs, Consumer<FlyteBackend> sender) {
  static RegistrationRequest fetch(FlyteBackend source, Identifier id) {
    var get = ObjectGetRequest.newBuilder().setId(id).build();
    return switch (id.getResourceType()) {
      case TASK -> task(source, get);
      case WORKFLOW -> workflow(source, get);
      case LAUNCH_PLAN -> launchPlan(source, get);
      default -> throw new IllegalArgumentException("Nothing registers " + id.getResourceType());
    };
  }

  private static RegistrationRequest task(FlyteBackend source, ObjectGetRequest get) {
    var closure = source.call(AdminServiceGrpc.getGetTaskMethod(), get).getClosure();
    var spec = TaskSpec.newBuilder().setTemplate(closure.getCompiledTask().getTemplate());
    description(source, get).ifPresent(spec::setDescription);
    var request = TaskCreateRequest.newBuilder().setId(get.getId()).setSpec(spec).build();
    return new RegistrationRequest(
        List.of(), target -> target.create(AdminServiceGrpc.getCreateTaskMethod(), request));
  }

  private static RegistrationRequest workflow(FlyteBackend source, ObjectGetRequest get) {
    var closure = source.call(AdminServiceGrpc.getGetWorkflowMethod(), get).getClosure();
    var compiled = closure.getCompiledWorkflow();
    var spec = WorkflowSpec.newBuilder().setTemplate(Decompiler.template(compiled.getPrimary()));
    compiled.getSubWorkflowsList().forEach(sub -> spec.addSubWorkflows(Decompiler.template(sub)));
    description(source, get).ifPresent(spec::setDescription);
    var request = WorkflowCreateRequest.newBuilder().setId(get.getId()).setSpec(spec).build();
    var references = CalleeIds.of(spec.getTemplate(), spec.getSubWorkflowsList());
    return new RegistrationRequest(
        Stream.concat(
                references.tasks().stream().map(id -> EntityVersion.typed(id, ResourceType.TASK)),
                references.launchPlans().stream()
                    .map(id -> EntityVersion.typed(id, ResourceType.LAUNCH_PLAN)))
            .toList(),
        target -> target.create(AdminServiceGrpc.getCreateWorkflowMethod(), request));
  }

  private static RegistrationRequest launchPlan(FlyteBackend source, ObjectGetRequest get) {
    var spec = source.call(AdminServiceGrpc.getGetLaunchPlanMethod(), get).getSpec();
    var request = LaunchPlanCreateRequest.newBuilder().setId(get.getId()).setSpec(spec).build();
    return new RegistrationRequest(
        List.of(EntityVersion.typed(spec.getWorkflowId(), ResourceType.WORKFLOW)),
        target -> target.create(AdminServiceGrpc.getCreateLaunchPlanMethod(), request));
  }

  private static Optional<DescriptionEntity> description(
      FlyteBackend source, ObjectGetRequest get) {
    return source
        .find(AdminServiceGrpc.getGetDescriptionEntityMethod(), get)
        .map(description -> description.toBuilder().clearId().build());
  }
}
