package turboprop.admin.catalog.project;

import flyteidl.admin.Domain;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import turboprop.runtime.config.Configuration;
import turboprop.runtime.config.Section;

/** The domains that every project has, and the projects to create at start-up. */
public record ProjectSettings(List<Domain> domains, List<String> seeds) {
  public static ProjectSettings read(Configuration configuration) {
    return new ProjectSettings(
        domains(configuration.root().sections("domains")),
        seeds(configuration.section("turboprop.admin")));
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

  private static List<String> seeds(Section admin) {
    List<String> seeds = admin.strings("seedProjects");
    for (String id : seeds) {
      if (!ProjectRules.isId(id)) {
        throw admin.invalid(
            "seedProjects", "must list ids of %s, got '%s'".formatted(ProjectRules.ID_FORM, id));
      }
    }
    return seeds;
  }

  private static Domain domain(String id, String name) {
    return Domain.newBuilder().setId(id).setName(name).build();
  }
}
