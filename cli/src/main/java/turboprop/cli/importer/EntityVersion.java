package turboprop.cli.importer;

import com.google.protobuf.Timestamp;
import flyteidl.admin.ResourceListRequest;
import flyteidl.admin.Sort;
import flyteidl.core.Identifier;
import flyteidl.core.ResourceType;
import flyteidl.service.AdminServiceGrpc;
import java.time.Instant;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.function.BiConsumer;
import java.util.function.Function;
import turboprop.cli.importer.ImportReport.ItemKind;
import turboprop.workflow.compiler.SingleTaskWorkflow;

/** One version of a task, workflow or launch plan, without its content. */
record EntityVersion(Identifier id, Instant createdAt) {
  /** The versions that users have registered. Within each kind, the oldest comes first. */
  static List<EntityVersion> list(FlyteBackend backend, ProjectDomain projectDomain) {
    // Oldest first, so that a registration made meanwhile moves no row to another page.
    var request = ResourceListRequest.newBuilder().setLimit(FlyteBackend.PAGE_SIZE);
    request.getIdBuilder().setProject(projectDomain.project()).setDomain(projectDomain.domain());
    request.getSortByBuilder().setKey("created_at").setDirection(Sort.Direction.ASCENDING);
    Set<EntityVersion> found = new LinkedHashSet<>();
    Function<String, ResourceListRequest> withToken = token -> request.setToken(token).build();
    var task = adder(found, ResourceType.TASK);
    var workflow = adder(found, ResourceType.WORKFLOW);
    var plan = adder(found, ResourceType.LAUNCH_PLAN);
    backend.eachPage(
        AdminServiceGrpc.getListTasksMethod(),
        withToken,
        page ->
            page.getTasksList()
                .forEach(it -> task.accept(it.getId(), it.getClosure().getCreatedAt())));
    backend.eachPage(
        AdminServiceGrpc.getListWorkflowsMethod(),
        withToken,
        page ->
            page.getWorkflowsList()
                .forEach(it -> workflow.accept(it.getId(), it.getClosure().getCreatedAt())));
    backend.eachPage(
        AdminServiceGrpc.getListLaunchPlansMethod(),
        withToken,
        page ->
            page.getLaunchPlansList()
                .forEach(it -> plan.accept(it.getId(), it.getClosure().getCreatedAt())));
    return List.copyOf(found);
  }

  /** Clients may leave out the type where it is implied. */
  static Identifier typed(Identifier id, ResourceType type) {
    return id.toBuilder().setResourceType(type).build();
  }

  /** The identifier without its version. */
  static Identifier nameOf(Identifier id) {
    return id.toBuilder().clearVersion().build();
  }

  ItemKind kind() {
    return ItemKind.valueOf(id.getResourceType().name());
  }

  /** Skips entities that were generated to run a single task: the target generates its own. */
  private static BiConsumer<Identifier, Timestamp> adder(
      Set<EntityVersion> found, ResourceType type) {
    return (id, at) -> {
      if (!id.getName().startsWith(SingleTaskWorkflow.NAME_PREFIX)) {
        found.add(
            new EntityVersion(
                typed(id, type), Instant.ofEpochSecond(at.getSeconds(), at.getNanos())));
      }
    };
  }
}
