package turboprop.cli.importer;

import flyteidl.admin.Project;
import java.util.Collection;
import java.util.List;

record ProjectDomain(String project, String domain) {
  static List<ProjectDomain> in(Collection<Project> projects) {
    return projects.stream()
        .flatMap(
            project ->
                project.getDomainsList().stream()
                    .map(domain -> new ProjectDomain(project.getId(), domain.getId())))
        .toList();
  }

  @Override
  public String toString() {
    return project + "/" + domain;
  }
}
