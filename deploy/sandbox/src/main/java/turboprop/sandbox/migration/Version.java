package turboprop.sandbox.migration;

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
import turboprop.sandbox.migration.Ledger.Subject;
import turboprop.workflow.compiler.SingleTaskWorkflow;

/** One version of a task, workflow or launch plan, without its content. */
record Version(Identifier id, Instant createdAt) {
  /** All that users have registered in a place, and within each kind the oldest first. */
  static List<Version> list(Backend backend, Place place) {
    // Oldest first, so that a registration made meanwhile moves no row to another page.
    var request = ResourceListRequest.newBuilder().setLimit(Backend.PAGE_SIZE);
    request.getIdBuilder().setProject(place.project()).setDomain(place.domain());
    request.getSortByBuilder().setKey("created_at").setDirection(Sort.Direction.ASCENDING);
    Set<Version> found = new LinkedHashSet<>();
    Backend.eachPage(
        token -> {
          var page =
              backend.call(AdminServiceGrpc.getListTasksMethod(), request.setToken(token).build());
          var add = adder(found, ResourceType.TASK);
          page.getTasksList().forEach(it -> add.accept(it.getId(), it.getClosure().getCreatedAt()));
          return page.getToken();
        });
    Backend.eachPage(
        token -> {
          var page =
              backend.call(
                  AdminServiceGrpc.getListWorkflowsMethod(), request.setToken(token).build());
          var add = adder(found, ResourceType.WORKFLOW);
          page.getWorkflowsList()
              .forEach(it -> add.accept(it.getId(), it.getClosure().getCreatedAt()));
          return page.getToken();
        });
    Backend.eachPage(
        token -> {
          var page =
              backend.call(
                  AdminServiceGrpc.getListLaunchPlansMethod(), request.setToken(token).build());
          var add = adder(found, ResourceType.LAUNCH_PLAN);
          page.getLaunchPlansList()
              .forEach(it -> add.accept(it.getId(), it.getClosure().getCreatedAt()));
          return page.getToken();
        });
    return List.copyOf(found);
  }

  /** Clients may leave out the type where it is implied. */
  static Identifier typed(Identifier id, ResourceType type) {
    return id.toBuilder().setResourceType(type).build();
  }

  /** What all versions of a name have in common. */
  static Identifier nameOf(Identifier id) {
    return id.toBuilder().clearVersion().build();
  }

  Subject subject() {
    return Subject.valueOf(id.getResourceType().name());
  }

  /** What a backend generated to run a single task, the target will generate again. */
  private static BiConsumer<Identifier, Timestamp> adder(Set<Version> found, ResourceType type) {
    return (id, at) -> {
      if (!id.getName().startsWith(SingleTaskWorkflow.NAME_PREFIX)) {
        found.add(
            new Version(typed(id, type), Instant.ofEpochSecond(at.getSeconds(), at.getNanos())));
      }
    };
  }
}
