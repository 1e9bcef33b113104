package turboprop.admin.catalog.project;

import flyteidl.admin.Domain;
import flyteidl.admin.Project;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import turboprop.admin.base.error.InvalidRequest;
import turboprop.runtime.config.Configuration;
import turboprop.runtime.config.Section;

/** The domains that every project has, and the projects to create at start-up. */
public record ProjectSettings(List<Domain> domains, List<Project> seeds) {
  public static ProjectSettings read(Configuration configuration) {
    return new ProjectSettings(
        domains(configuration.root().sections("domains")), seeds(configuration));
  }

  private static List<Domain> domains(List<Section> entries) {
    if (entries.isEmpty()) {
      return Stream.of("development", "staging", "production").map(id -> domain(id, id)).toList();
    }
    List<Domain> domains = new ArrayList<>();
    for (Section entry : entries) {
      String id = entry.requiredString("id");
      if (!ProjectRules.isId(id)) {
        throw entry.invalid("id", "must be %s, got '%s'".formatted(ProjectRules.ID_FORM, id));
      }
      if (domains.stream().anyMatch(known -> known.getId().equals(id))) {
        throw entry.invalid("id", "repeats the domain '%s'".formatted(id));
      }
      domains.add(domain(id, entry.string("name", id)));
    }
    return List.copyOf(domains);
  }

  /** The flyte-binary chart lists a project both with its description and by its name. */
  private static List<Project> seeds(Configuration configuration) {
    Section flyte = configuration.section("flyte.admin");
    Map<String, Project> seeds = new LinkedHashMap<>();
    for (Section entry : flyte.sections("seedProjectsWithDetails")) {
      Project.Builder project = seed(entry, "name", entry.requiredString("name"));
      seeds.putIfAbsent(
          project.getId(), project.setDescription(entry.string("description", "")).build());
    }
    for (Section section : List.of(flyte, configuration.section("turboprop.admin"))) {
      for (String id : section.strings("seedProjects")) {
        seeds.putIfAbsent(id, seed(section, "seedProjects", id).build());
      }
    }
    try {
      seeds.values().forEach(ProjectRules::check);
    } catch (InvalidRequest e) {
      throw flyte.invalid("seedProjectsWithDetails", String.valueOf(e.getMessage()));
    }
    return List.copyOf(seeds.values());
  }

  private static Project.Builder seed(Section section, String key, String id) {
    if (!ProjectRules.isId(id)) {
      throw section.invalid(
          key, "must list ids of %s, got '%s'".formatted(ProjectRules.ID_FORM, id));
    }
    return Project.newBuilder().setId(id).setName(id);
  }

  private static Domain domain(String id, String name) {
    return Domain.newBuilder().setId(id).setName(name).build();
  }
}
