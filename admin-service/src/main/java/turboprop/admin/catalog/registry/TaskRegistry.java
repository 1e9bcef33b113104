package turboprop.admin.catalog.registry;

import flyteidl.admin.MatchableResource;
import flyteidl.admin.TaskCreateRequest;
import flyteidl.admin.TaskResourceSpec;
import flyteidl.core.Identifier;
import flyteidl.core.ResourceType;
import flyteidl.core.Resources.ResourceName;
import io.smallrye.mutiny.Uni;
import io.vertx.mutiny.core.Vertx;
import jakarta.inject.Singleton;
import java.time.Instant;
import java.util.EnumMap;
import java.util.Map;
import java.util.Optional;
import turboprop.admin.base.name.IdentifierRules;
import turboprop.admin.catalog.attribute.AttributeStore;
import turboprop.admin.catalog.project.ProjectStore;
import turboprop.runtime.config.Configuration;
import turboprop.workflow.compiler.Quantity;
import turboprop.workflow.compiler.ResourceCeilings;
import turboprop.workflow.compiler.TaskCompiler;

@Singleton
final class TaskRegistry {
  private final ProjectStore projects;
  private final AttributeStore attributes;
  private final VersionStore versions;
  private final Vertx vertx;
  private final CatalogSettings settings;

  TaskRegistry(
      ProjectStore projects,
      AttributeStore attributes,
      VersionStore versions,
      Vertx vertx,
      Configuration configuration) {
    this.projects = projects;
    this.attributes = attributes;
    this.versions = versions;
    this.vertx = vertx;
    this.settings = CatalogSettings.read(configuration);
  }

  Uni<Void> register(TaskCreateRequest request) {
    Identifier id = IdentifierRules.toRegister(ResourceType.TASK, request.getId());
    var spec = request.getSpec();
    var description = Optional.of(spec.getDescription()).filter(given -> spec.hasDescription());
    return projects
        .requireActive(id.getProject(), id.getDomain())
        .chain(() -> resourceLimits(id))
        .chain(
            limits ->
                vertx.executeBlocking(
                    () -> TaskCompiler.compile(id, spec.getTemplate(), ceilings(limits)), false))
        .map(task -> new TaskRow(task, description, Instant.now()))
        .chain(row -> versions.add(VersionKind.TASKS, row, TaskRow::toCompiled));
  }

  /** As at a launch, an attribute replaces the server's limits entirely. */
  private Uni<TaskResourceSpec> resourceLimits(Identifier id) {
    return attributes
        .nearest(id.getProject(), id.getDomain(), id.getName(), MatchableResource.TASK_RESOURCE)
        .map(
            found ->
                found
                    .map(attribute -> attribute.getTaskResourceAttributes().getLimits())
                    .orElse(settings.resourceLimits()));
  }

  /** Flyte's files write "no limit" as zero. */
  private static ResourceCeilings ceilings(TaskResourceSpec limits) {
    Map<ResourceName, Quantity> ceilings = new EnumMap<>(ResourceName.class);
    Map.of(
            ResourceName.CPU, limits.getCpu(),
            ResourceName.GPU, limits.getGpu(),
            ResourceName.MEMORY, limits.getMemory(),
            ResourceName.EPHEMERAL_STORAGE, limits.getEphemeralStorage())
        .forEach(
            (resource, text) ->
                ceilings.put(resource, Quantity.parse(text.isEmpty() ? "0" : text)));
    ceilings.values().removeIf(quantity -> quantity.amount().signum() == 0);
    return new ResourceCeilings(ceilings);
  }
}
