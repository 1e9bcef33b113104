package turboprop.sandbox.migration;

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

/**
 * The request that registers a version anew.
 *
 * @param needs what must be registered before it
 */
record Registration(List<Identifier> needs, Consumer<Backend> sender) {
  static Registration fetch(Backend source, Identifier id) {
    var get = ObjectGetRequest.newBuilder().setId(id).build();
    return switch (id.getResourceType()) {
      case TASK -> task(source, get);
      case WORKFLOW -> workflow(source, get);
      case LAUNCH_PLAN -> launchPlan(source, get);
      default -> throw new IllegalArgumentException("Nothing registers " + id.getResourceType());
    };
  }

  private static Registration task(Backend source, ObjectGetRequest get) {
    var closure = source.call(AdminServiceGrpc.getGetTaskMethod(), get).getClosure();
    var spec = TaskSpec.newBuilder().setTemplate(closure.getCompiledTask().getTemplate());
    description(source, get).ifPresent(spec::setDescription);
    var request = TaskCreateRequest.newBuilder().setId(get.getId()).setSpec(spec).build();
    return new Registration(
        List.of(), target -> target.create(AdminServiceGrpc.getCreateTaskMethod(), request));
  }

  private static Registration workflow(Backend source, ObjectGetRequest get) {
    var closure = source.call(AdminServiceGrpc.getGetWorkflowMethod(), get).getClosure();
    var compiled = closure.getCompiledWorkflow();
    var spec = WorkflowSpec.newBuilder().setTemplate(Decompiler.template(compiled.getPrimary()));
    compiled.getSubWorkflowsList().forEach(sub -> spec.addSubWorkflows(Decompiler.template(sub)));
    description(source, get).ifPresent(spec::setDescription);
    var request = WorkflowCreateRequest.newBuilder().setId(get.getId()).setSpec(spec).build();
    var references = CalleeIds.of(spec.getTemplate(), spec.getSubWorkflowsList());
    return new Registration(
        Stream.concat(
                references.tasks().stream().map(id -> Version.typed(id, ResourceType.TASK)),
                references.launchPlans().stream()
                    .map(id -> Version.typed(id, ResourceType.LAUNCH_PLAN)))
            .toList(),
        target -> target.create(AdminServiceGrpc.getCreateWorkflowMethod(), request));
  }

  private static Registration launchPlan(Backend source, ObjectGetRequest get) {
    var spec = source.call(AdminServiceGrpc.getGetLaunchPlanMethod(), get).getSpec();
    var request = LaunchPlanCreateRequest.newBuilder().setId(get.getId()).setSpec(spec).build();
    return new Registration(
        List.of(Version.typed(spec.getWorkflowId(), ResourceType.WORKFLOW)),
        target -> target.create(AdminServiceGrpc.getCreateLaunchPlanMethod(), request));
  }

  private static Optional<DescriptionEntity> description(Backend source, ObjectGetRequest get) {
    return source
        .find(AdminServiceGrpc.getGetDescriptionEntityMethod(), get)
        .map(description -> description.toBuilder().clearId().build());
  }
}
