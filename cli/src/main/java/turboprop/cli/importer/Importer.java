package turboprop.cli.importer;

import flyteidl.admin.Project;
import flyteidl.core.Identifier;
import java.util.List;
import java.util.Map;
import java.util.Set;
import turboprop.cli.CommandException;

/**
 * The two steps of an import: copying the catalog, any number of times, and then the cut-over.
 *
 * @param projectIds the projects to copy, or empty for all
 * @param outOfOrder whether to copy a version although the target has a newer one
 */
record Importer(
    FlyteBackend source,
    FlyteBackend target,
    ImportReport report,
    Set<String> projectIds,
    boolean outOfOrder) {

  void copyCatalog() {
    var projects = new ProjectCopy(target, report);
    List<Project> copied = projects.copy(chosenProjects());
    try {
      fill(projects, copied);
    } finally {
      projects.restoreStates();
    }
  }

  /** A project that is not active cannot launch, so its schedules stay off. */
  void cutOver() {
    var active = chosenProjects().stream().filter(Importer::isActive).toList();
    ProjectDomain.in(active).forEach(new ActivationCopy(source, target, report)::startSchedules);
  }

  /** Attributes come first, because they can raise the limits that a task is checked against. */
  private void fill(ProjectCopy projects, List<Project> copied) {
    List<String> ids = copied.stream().map(Project::getId).toList();
    new AttributeCopy(source, target, projects, report).copy(ids::contains);
    List<ProjectDomain> projectDomains = ProjectDomain.in(copied);
    Set<Identifier> imported = new VersionCopy(this, projects).copy(projectDomains);
    new NamedEntityCopy(source, target, report).copy(imported);
    var activations = new ActivationCopy(source, target, report);
    projectDomains.forEach(
        projectDomain -> activations.copyWithoutSchedules(projectDomain, imported));
  }

  private List<Project> chosenProjects() {
    Map<String, Project> all = ProjectCopy.list(source);
    for (String id : projectIds) {
      if (!all.containsKey(id)) {
        throw new CommandException("The source has no project '%s'".formatted(id));
      }
    }
    return all.values().stream()
        .filter(it -> projectIds.isEmpty() || projectIds.contains(it.getId()))
        .toList();
  }

  private static boolean isActive(Project project) {
    return project.getState() == Project.ProjectState.ACTIVE;
  }
}
