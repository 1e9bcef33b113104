package turboprop.sandbox.migration;

import flyteidl.admin.Project;
import java.util.Collection;
import java.util.List;

record Place(String project, String domain) {
  static List<Place> in(Collection<Project> projects) {
    return projects.stream()
        .flatMap(
            project ->
                project.getDomainsList().stream()
                    .map(domain -> new Place(project.getId(), domain.getId())))
        .toList();
  }

  @Override
  public String toString() {
    return project + "/" + domain;
  }
}
