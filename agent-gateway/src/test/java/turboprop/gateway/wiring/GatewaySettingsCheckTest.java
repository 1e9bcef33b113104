package turboprop.gateway.wiring;

import static org.assertj.core.api.Assertions.assertThatCode;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import turboprop.runtime.config.Configuration;

class GatewaySettingsCheckTest {
  @Test
  void takesItsOwnKeysAndTheSectionsOfOtherServices() {
    String sections =
        """
        gateway: {stopTimeout: 5s}, process: {slots: 2},
        agents: {discoveryWait: 1s, outageLimit: 1h}, engine: {systemRetries: 1}
        """;
    assertThatCode(() -> check(sections)).doesNotThrowAnyException();
  }

  @ParameterizedTest
  @ValueSource(strings = {"gateway: {typo: 1}", "Process: {typo: 1}", "agents: [{typo: 1}]"})
  void refusesAMistypedKey(String section) {
    assertThatThrownBy(() -> check(section)).hasMessageEndingWith(".typo: is not a known key");
  }

  private static GatewaySettingsCheck check(String sections) {
    return new GatewaySettingsCheck(Configuration.parse("f.yaml", "turboprop: {" + sections + "}"));
  }
}
