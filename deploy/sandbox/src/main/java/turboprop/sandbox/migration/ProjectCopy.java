package turboprop.sandbox.migration;

import flyteidl.admin.Project;
import flyteidl.admin.Project.ProjectState;
import flyteidl.admin.ProjectListRequest;
import flyteidl.admin.ProjectRegisterRequest;
import flyteidl.service.AdminServiceGrpc;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import turboprop.sandbox.migration.Ledger.Result;
import turboprop.sandbox.migration.Ledger.Subject;

/** Copies projects. An archived one takes no registrations, so it is active while it is filled. */
final class ProjectCopy {
  private final Backend target;
  private final Ledger ledger;
  private final List<Project> copied = new ArrayList<>();
  private final Map<String, ProjectState> statesInTarget = new HashMap<>();

  ProjectCopy(Backend target, Ledger ledger) {
    this.target = target;
    this.ledger = ledger;
  }

  /** By id, with the archived ones, which only a filter brings out. */
  static Map<String, Project> list(Backend backend) {
    Map<String, Project> projects = new TreeMap<>();
    var request =
        ProjectListRequest.newBuilder().setFilters("gte(state,0)").setLimit(Backend.PAGE_SIZE);
    Backend.eachPage(
        token -> {
          var page =
              backend.call(
                  AdminServiceGrpc.getListProjectsMethod(), request.setToken(token).build());
          page.getProjectsList().forEach(project -> projects.put(project.getId(), project));
          return page.getToken();
        });
    return projects;
  }

  /** Returns those that the target now has. Their states follow in {@link #settle}. */
  List<Project> copy(List<Project> projects) {
    Map<String, Project> present = list(target);
    for (Project project : projects) {
      Project there = present.get(project.getId());
      if (ledger.attempt(
          Subject.PROJECT,
          project.getId(),
          () -> there == null ? register(project) : update(project, there))) {
        copied.add(project);
      }
    }
    return List.copyOf(copied);
  }

  boolean isOpen(String project) {
    return statesInTarget.get(project) == ProjectState.ACTIVE;
  }

  void open(String project) {
    setState(project, ProjectState.ACTIVE);
  }

  /** Gives each project the state that it has in the source. */
  void settle() {
    copied.forEach(project -> setState(project.getId(), project.getState()));
  }

  private Result register(Project project) {
    var request = ProjectRegisterRequest.newBuilder().setProject(details(project)).build();
    ledger.write(() -> target.create(AdminServiceGrpc.getRegisterProjectMethod(), request));
    statesInTarget.put(project.getId(), ProjectState.ACTIVE);
    return Result.COPIED;
  }

  private Result update(Project project, Project there) {
    statesInTarget.put(project.getId(), there.getState());
    // An update cannot empty a description.
    var wanted =
        project.getDescription().isEmpty()
            ? details(project).setDescription(there.getDescription())
            : details(project);
    if (wanted.build().equals(details(there).build())) {
      return project.getState() == there.getState() ? Result.PRESENT : Result.COPIED;
    }
    send(wanted.setState(there.getState()).build());
    return Result.COPIED;
  }

  private void setState(String project, ProjectState state) {
    if (statesInTarget.get(project) != state) {
      send(Project.newBuilder().setId(project).setState(state).build());
      statesInTarget.put(project, state);
    }
  }

  private void send(Project edits) {
    ledger.write(() -> target.call(AdminServiceGrpc.getUpdateProjectMethod(), edits));
  }

  private static Project.Builder details(Project project) {
    return Project.newBuilder()
        .setId(project.getId())
        .setName(project.getName())
        .setDescription(project.getDescription())
        .setLabels(project.getLabels());
  }
}
