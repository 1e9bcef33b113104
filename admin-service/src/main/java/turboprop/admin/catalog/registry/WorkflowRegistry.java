package turboprop.admin.catalog.registry;

import flyteidl.admin.DescriptionEntity;
import flyteidl.admin.Workflow;
import flyteidl.admin.WorkflowCreateRequest;
import flyteidl.admin.WorkflowSpec;
import flyteidl.core.CompiledWorkflowClosure;
import flyteidl.core.Identifier;
import flyteidl.core.ResourceType;
import flyteidl.core.TaskTemplate;
import io.smallrye.mutiny.Uni;
import io.vertx.mutiny.core.Vertx;
import jakarta.inject.Singleton;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.Callable;
import turboprop.admin.base.name.IdentifierRules;
import turboprop.admin.catalog.project.ProjectStore;
import turboprop.runtime.blob.Blobs;
import turboprop.runtime.config.Configuration;
import turboprop.v1.LaunchPlanInterfaces;
import turboprop.workflow.Protos;
import turboprop.workflow.compiler.CalleeIds;
import turboprop.workflow.compiler.GraphLimits;
import turboprop.workflow.compiler.SingleTaskWorkflow;
import turboprop.workflow.compiler.WorkflowCompiler;

/** Registers and reads workflows. Work that grows with the graph is kept off the event loop. */
@Singleton
final class WorkflowRegistry {
  private final ProjectStore projects;
  private final LaunchPlanRegistry plans;
  private final VersionStore versions;
  private final Blobs blobs;
  private final Vertx vertx;
  private final GraphLimits limits;

  WorkflowRegistry(
      ProjectStore projects,
      LaunchPlanRegistry plans,
      VersionStore versions,
      Blobs blobs,
      Vertx vertx,
      Configuration configuration) {
    this.projects = projects;
    this.plans = plans;
    this.versions = versions;
    this.blobs = blobs;
    this.vertx = vertx;
    this.limits = CatalogSettings.read(configuration).limits();
  }

  Uni<Void> register(WorkflowCreateRequest request) {
    Identifier id = IdentifierRules.toRegister(ResourceType.WORKFLOW, request.getId());
    var spec = request.getSpec();
    var description = Optional.of(spec.getDescription()).filter(given -> spec.hasDescription());
    return projects
        .requireActive(id.getProject(), id.getDomain())
        .chain(() -> offLoop(() -> CalleeIds.of(spec.getTemplate(), spec.getSubWorkflowsList())))
        .chain(references -> compile(id, spec, references))
        // Checking first avoids storing the graph of a version that would be refused.
        .call(
            closure ->
                versions.find(VersionKind.WORKFLOWS, id).call(taken -> refuseIf(taken, closure)))
        .call(closure -> addIfAbsent(closure, description).call(taken -> refuseIf(taken, closure)))
        .replaceWithVoid();
  }

  /** The workflow through which a task runs by itself. It is registered on first use. */
  Uni<WorkflowRow> around(TaskRow task) {
    return offLoop(() -> SingleTaskWorkflow.compile(task.toCompiled().getTemplate()))
        .chain(closure -> addIfAbsent(closure, Optional.empty()))
        .chain(
            () ->
                versions.get(
                    VersionKind.WORKFLOWS, SingleTaskWorkflow.workflowId(task.identifier())));
  }

  Uni<Workflow> get(Identifier id) {
    return versions
        .get(VersionKind.WORKFLOWS, id)
        .chain(row -> closureOf(row).map(row::toWorkflow));
  }

  private Uni<CompiledWorkflowClosure> compile(
      Identifier id, WorkflowSpec spec, CalleeIds references) {
    return Uni.combine()
        .all()
        .unis(
            versions.findAll(VersionKind.TASKS, references.tasks()),
            plans.interfaces(references.launchPlans()))
        .withUni((tasks, interfaces) -> offLoop(() -> compile(id, spec, tasks, interfaces)));
  }

  private CompiledWorkflowClosure compile(
      Identifier id, WorkflowSpec spec, List<TaskRow> tasks, LaunchPlanInterfaces interfaces) {
    List<TaskTemplate> templates =
        tasks.stream().map(task -> task.toCompiled().getTemplate()).toList();
    return WorkflowCompiler.compile(
        id, spec.getTemplate(), spec.getSubWorkflowsList(), templates, interfaces, limits);
  }

  /** The graph is durable before the row that points to it. */
  private Uni<Optional<WorkflowRow>> addIfAbsent(
      CompiledWorkflowClosure closure, Optional<DescriptionEntity> description) {
    return offLoop(() -> Protos.canonical(closure))
        .chain(blobs::store)
        .map(
            ref ->
                new WorkflowRow(
                    closure.getPrimary().getTemplate(), ref, description, Instant.now()))
        .chain(row -> versions.addIfAbsent(VersionKind.WORKFLOWS, row));
  }

  private Uni<?> refuseIf(Optional<WorkflowRow> taken, CompiledWorkflowClosure given) {
    if (taken.isEmpty()) {
      return Uni.createFrom().voidItem();
    }
    return closureOf(taken.get())
        .chain(
            stored ->
                offLoop(() -> DuplicateVersions.refusal(taken.get().identifier(), stored, given)))
        .chain(refusal -> Uni.createFrom().failure(refusal));
  }

  private Uni<CompiledWorkflowClosure> closureOf(WorkflowRow row) {
    return blobs.read(row.closure(), CompiledWorkflowClosure.parser());
  }

  private <T> Uni<T> offLoop(Callable<T> work) {
    return vertx.executeBlocking(work, false);
  }
}
