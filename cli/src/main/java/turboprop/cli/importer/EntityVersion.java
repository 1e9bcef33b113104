package turboprop.cli.importer;

import com.google.protobuf.Timestamp;
import flyteidl.admin.LaunchPlanList;
import flyteidl.admin.ResourceListRequest;
import flyteidl.admin.Sort;
import flyteidl.admin.TaskList;
import flyteidl.admin.WorkflowList;
import flyteidl.core.Identifier;
import flyteidl.core.ResourceType;
import flyteidl.service.AdminServiceGrpc;
import java.time.Instant;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Function;
import turboprop.cli.importer.ImportReport.ItemKind;
import turboprop.workflow.Times;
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
    backend.forEach(
        AdminServiceGrpc.getListTasksMethod(),
        withToken,
        TaskList::getTasksList,
        it -> found.add(of(it.getId(), ResourceType.TASK, it.getClosure().getCreatedAt())));
    backend.forEach(
        AdminServiceGrpc.getListWorkflowsMethod(),
        withToken,
        WorkflowList::getWorkflowsList,
        it -> found.add(of(it.getId(), ResourceType.WORKFLOW, it.getClosure().getCreatedAt())));
    backend.forEach(
        AdminServiceGrpc.getListLaunchPlansMethod(),
        withToken,
        LaunchPlanList::getLaunchPlansList,
        it -> found.add(of(it.getId(), ResourceType.LAUNCH_PLAN, it.getClosure().getCreatedAt())));
    // The target generates its own entities to run a single task.
    found.removeIf(it -> it.id.getName().startsWith(SingleTaskWorkflow.NAME_PREFIX));
    return List.copyOf(found);
  }

  /** Clients may leave out the type where it is implied. */
  static Identifier typed(Identifier id, ResourceType type) {
    return id.toBuilder().setResourceType(type).build();
  }

  static Identifier nameOf(Identifier id) {
    return id.toBuilder().clearVersion().build();
  }

  ItemKind kind() {
    return ItemKind.valueOf(id.getResourceType().name());
  }

  private static EntityVersion of(Identifier id, ResourceType type, Timestamp createdAt) {
    return new EntityVersion(typed(id, type), Times.instant(createdAt));
  }
}
