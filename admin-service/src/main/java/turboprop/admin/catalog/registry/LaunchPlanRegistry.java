package turboprop.admin.catalog.registry;

import flyteidl.admin.LaunchPlan;
import flyteidl.admin.LaunchPlanCreateRequest;
import flyteidl.admin.LaunchPlanSpec;
import flyteidl.core.Identifier;
import flyteidl.core.ResourceType;
import io.smallrye.mutiny.Uni;
import io.vertx.mutiny.core.Vertx;
import jakarta.inject.Singleton;
import java.time.Instant;
import java.util.Collection;
import java.util.List;
import turboprop.admin.base.name.IdentifierRules;
import turboprop.admin.catalog.project.ProjectStore;
import turboprop.v1.LaunchPlanInterfaces;

@Singleton
final class LaunchPlanRegistry {
  private final ProjectStore projects;
  private final VersionStore versions;
  private final Vertx vertx;

  LaunchPlanRegistry(ProjectStore projects, VersionStore versions, Vertx vertx) {
    this.projects = projects;
    this.versions = versions;
    this.vertx = vertx;
  }

  Uni<Void> register(LaunchPlanCreateRequest request) {
    Identifier id = IdentifierRules.toRegister(ResourceType.LAUNCH_PLAN, request.getId());
    return projects
        .requireActive(id.getProject(), id.getDomain())
        .chain(() -> versions.get(VersionKind.WORKFLOWS, request.getSpec().getWorkflowId()))
        .chain(workflow -> compile(id, request.getSpec(), workflow))
        .chain(
            row -> versions.add(VersionKind.LAUNCH_PLANS, row, plan -> plan.toContent().getSpec()));
  }

  /** The launch plan of a single task's workflow. It is registered on first use. */
  Uni<LaunchPlanRow> around(WorkflowRow workflow) {
    var id = workflow.identifier().toBuilder().setResourceType(ResourceType.LAUNCH_PLAN).build();
    var spec = LaunchPlanRules.generated(workflow.identifier(), workflow.toInterface());
    return compile(id, spec, workflow)
        .chain(
            row ->
                versions
                    .addIfAbsent(VersionKind.LAUNCH_PLANS, row)
                    .map(taken -> taken.orElse(row)));
  }

  Uni<LaunchPlanInterfaces> interfaces(Collection<Identifier> ids) {
    return versions.findAll(VersionKind.LAUNCH_PLANS, ids).map(LaunchPlanRegistry::interfacesOf);
  }

  private Uni<LaunchPlanRow> compile(Identifier id, LaunchPlanSpec spec, WorkflowRow workflow) {
    return vertx.executeBlocking(
        () -> {
          var whole = spec.toBuilder().setWorkflowId(workflow.identifier()).build();
          var plan = LaunchPlanRules.compile(id, whole, workflow.toInterface());
          return new LaunchPlanRow(plan, workflow, Instant.now());
        },
        false);
  }

  private static LaunchPlanInterfaces interfacesOf(List<LaunchPlanRow> rows) {
    var interfaces = LaunchPlanInterfaces.newBuilder();
    for (LaunchPlanRow row : rows) {
      LaunchPlan plan = row.toContent();
      interfaces
          .addLaunchPlansBuilder()
          .setId(plan.getId())
          .setExpectedInputs(plan.getClosure().getExpectedInputs())
          .setExpectedOutputs(plan.getClosure().getExpectedOutputs());
    }
    return interfaces.build();
  }
}
