package turboprop.cli.importer;

import flyteidl.admin.Project;
import flyteidl.admin.Project.ProjectState;
import flyteidl.admin.ProjectListRequest;
import flyteidl.admin.ProjectRegisterRequest;
import flyteidl.admin.Projects;
import flyteidl.service.AdminServiceGrpc;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import turboprop.cli.importer.ImportReport.CopyResult;
import turboprop.cli.importer.ImportReport.ItemKind;

/** Copies projects. Archived ones refuse registrations, so they are active during the import. */
final class ProjectCopy {
  private final FlyteBackend target;
  private final ImportReport report;
  private final List<Project> copied = new ArrayList<>();
  private final Map<String, ProjectState> statesInTarget = new HashMap<>();

  ProjectCopy(FlyteBackend target, ImportReport report) {
    this.target = target;
    this.report = report;
  }

  /** All projects by id. Without the filter, the list would leave out archived ones. */
  static Map<String, Project> list(FlyteBackend backend) {
    Map<String, Project> projects = new TreeMap<>();
    var request =
        ProjectListRequest.newBuilder().setFilters("gte(state,0)").setLimit(FlyteBackend.PAGE_SIZE);
    backend.forEach(
        AdminServiceGrpc.getListProjectsMethod(),
        token -> request.setToken(token).build(),
        Projects::getProjectsList,
        project -> projects.put(project.getId(), project));
    return projects;
  }

  /** Returns the projects that the target now has. {@link #restoreStates} sets their states. */
  List<Project> copy(List<Project> projects) {
    Map<String, Project> present = list(target);
    for (Project project : projects) {
      Project there = present.get(project.getId());
      if (report.attempt(
          ItemKind.PROJECT,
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
  void restoreStates() {
    copied.forEach(project -> setState(project.getId(), project.getState()));
  }

  private CopyResult register(Project project) {
    var request = ProjectRegisterRequest.newBuilder().setProject(details(project)).build();
    report.write(() -> target.create(AdminServiceGrpc.getRegisterProjectMethod(), request));
    statesInTarget.put(project.getId(), ProjectState.ACTIVE);
    return CopyResult.COPIED;
  }

  private CopyResult update(Project project, Project there) {
    statesInTarget.put(project.getId(), there.getState());
    // An update cannot empty a description.
    var wanted =
        project.getDescription().isEmpty()
            ? details(project).setDescription(there.getDescription())
            : details(project);
    if (wanted.build().equals(details(there).build())) {
      return project.getState() == there.getState() ? CopyResult.PRESENT : CopyResult.COPIED;
    }
    send(wanted.setState(there.getState()).build());
    return CopyResult.COPIED;
  }

  private void setState(String project, ProjectState state) {
    if (statesInTarget.get(project) != state) {
      send(Project.newBuilder().setId(project).setState(state).build());
      statesInTarget.put(project, state);
    }
  }

  private void send(Project edits) {
    report.write(() -> target.call(AdminServiceGrpc.getUpdateProjectMethod(), edits));
  }

  private static Project.Builder details(Project project) {
    return Project.newBuilder()
        .setId(project.getId())
        .setName(project.getName())
        .setDescription(project.getDescription())
        .setLabels(project.getLabels());
  }
}
