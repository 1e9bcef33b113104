package turboprop.admin.catalog.registry;

import flyteidl.admin.MatchableResource;
import flyteidl.admin.TaskCreateRequest;
import flyteidl.admin.TaskResourceSpec;
import flyteidl.core.CompiledTask;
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
import turboprop.admin.catalog.attribute.AttributeStore;
import turboprop.admin.catalog.project.Projects;
import turboprop.runtime.config.Configuration;
import turboprop.workflow.compiler.Quantity;
import turboprop.workflow.compiler.ResourceCeilings;
import turboprop.workflow.compiler.TaskCompiler;

/** Registers tasks. */
@Singleton
final class Tasks {
  private final Projects projects;
  private final AttributeStore attributes;
  private final Shelves shelves;
  private final Vertx vertx;
  private final CatalogSettings settings;

  Tasks(
      Projects projects,
      AttributeStore attributes,
      Shelves shelves,
      Vertx vertx,
      Configuration configuration) {
    this.projects = projects;
    this.attributes = attributes;
    this.shelves = shelves;
    this.vertx = vertx;
    this.settings = CatalogSettings.read(configuration);
  }

  Uni<Void> register(TaskCreateRequest request) {
    Identifier id = Names.toRegister(ResourceType.TASK, request.getId());
    var spec = request.getSpec();
    var description = Optional.of(spec.getDescription()).filter(given -> spec.hasDescription());
    return projects
        .requireActive(id.getProject(), id.getDomain())
        .chain(() -> resourceLimits(id))
        .chain(
            limits ->
                vertx.executeBlocking(
                    () -> TaskCompiler.compile(id, spec.getTemplate(), ceilings(limits)), false))
        .chain(task -> add(task, new TaskRow(task, description, Instant.now())));
  }

  private Uni<Void> add(CompiledTask task, TaskRow row) {
    return shelves
        .addIfAbsent(Shelf.TASKS, row)
        .invoke(
            taken -> {
              if (taken.isPresent()) {
                throw Duplicates.refusal(row.identifier(), taken.get().toCompiled(), task);
              }
            })
        .replaceWithVoid();
  }

  /** As at a launch, an attribute replaces the server's limits entirely. */
  private Uni<TaskResourceSpec> resourceLimits(Identifier id) {
    return attributes
        .matching(id.getProject(), id.getDomain(), id.getName())
        .map(
            matching ->
                matching
                    .first(MatchableResource.TASK_RESOURCE)
                    .map(match -> match.attributes().getTaskResourceAttributes().getLimits())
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
