package turboprop.sandbox.migration;

import flyteidl.admin.Project;
import flyteidl.core.Identifier;
import java.util.List;
import java.util.Map;
import java.util.Set;
import turboprop.sandbox.Refusal;

/** The two steps of a move: copying the catalog, any number of times, and then the cut-over. */
public record Migration(Backend source, Backend target, Ledger ledger, Choices choices) {
  /**
   * @param projects empty for all
   * @param outOfOrder whether to copy a version although the target has a newer one
   */
  public record Choices(Set<String> projects, boolean outOfOrder) {
    public Choices {
      projects = Set.copyOf(projects);
    }
  }

  public void copyCatalog() {
    orStop(
        () -> {
          var projects = new ProjectCopy(target, ledger);
          List<Project> copied = projects.copy(chosenProjects());
          try {
            fill(projects, copied);
          } finally {
            projects.settle();
          }
        });
  }

  /** A project that is not active cannot launch, so its schedules stay off. */
  public void cutOver() {
    orStop(
        () -> {
          var active = chosenProjects().stream().filter(Migration::isActive).toList();
          Place.in(active).forEach(new ActivationCopy(source, target, ledger)::startSchedules);
        });
  }

  /** Attributes come first, because they can raise the limits that a task is checked against. */
  private void fill(ProjectCopy projects, List<Project> copied) {
    List<String> ids = copied.stream().map(Project::getId).toList();
    new AttributeCopy(source, target, projects, ledger).copy(ids::contains);
    List<Place> places = Place.in(copied);
    Set<Identifier> arrived =
        new VersionCopy(source, target, projects, ledger, choices).copy(places);
    new NamedEntityCopy(source, target, ledger).copy(arrived);
    var activations = new ActivationCopy(source, target, ledger);
    places.forEach(place -> activations.copyWithoutSchedules(place, arrived));
  }

  private List<Project> chosenProjects() {
    Map<String, Project> all = ProjectCopy.list(source);
    for (String id : choices.projects()) {
      if (!all.containsKey(id)) {
        throw new Refusal("The source has no project '%s'".formatted(id));
      }
    }
    return all.values().stream()
        .filter(it -> choices.projects().isEmpty() || choices.projects().contains(it.getId()))
        .toList();
  }

  private static boolean isActive(Project project) {
    return project.getState() == Project.ProjectState.ACTIVE;
  }

  /** A refusal that concerns no single thing, such as that of a list, ends the run. */
  private static void orStop(Runnable work) {
    try {
      work.run();
    } catch (Refused refused) {
      throw new Refusal("Cannot go on: " + refused.getMessage());
    }
  }
}
