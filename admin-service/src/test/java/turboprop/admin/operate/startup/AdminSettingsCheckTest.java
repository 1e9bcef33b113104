package turboprop.admin.operate.startup;

import static org.assertj.core.api.Assertions.assertThatCode;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import turboprop.runtime.config.Configuration;

class AdminSettingsCheckTest {
  @Test
  void takesItsOwnKeysAndTheSectionsOfOtherServices() {
    String sections =
        """
        admin: {seedProjects: [a], allowedHosts: [a], publicUrl: 'http://localhost:1',
          maxUploadSize: 1Mi, maxWorkflowNodes: 20000, maxCatchUpTicks: 1},
        admission: {perCluster: 1}, pools: {a: {clusters: [default]}}, process: {slots: 2}
        """;
    assertThatCode(() -> check(sections)).doesNotThrowAnyException();
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "admin: {typo: 1}",
        "admission: {typo: 1}",
        "pools: {a: {clusters: [default], typo: 1}}"
      })
  void refusesAMistypedKey(String section) {
    assertThatThrownBy(() -> check(section)).hasMessageEndingWith(".typo: is not a known key");
  }

  private static AdminSettingsCheck check(String sections) {
    return new AdminSettingsCheck(Configuration.parse("f.yaml", "turboprop: {" + sections + "}"));
  }
}
