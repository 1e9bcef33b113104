package turboprop.admin.catalog.project;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;
import turboprop.runtime.config.Configuration;

class ProjectSettingsTest {
  @Test
  void seedsEachProjectOfFlytesListsAndOursOnce() {
    String yaml =
        """
        flyte:
          admin:
            seedProjects: [shop, lab]
            seedProjectsWithDetails: [{name: shop, description: Sells}]
        turboprop: {admin: {seedProjects: [lab, ops]}}
        """;

    assertThat(ProjectSettings.read(Configuration.parse("test.yaml", yaml)).seeds())
        .map(project -> project.getId() + ":" + project.getDescription())
        .containsExactly("shop:Sells", "lab:", "ops:");
  }
}
