package turboprop.propeller.shell;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import org.junit.jupiter.api.Test;
import turboprop.propeller.sim.Tuning;
import turboprop.runtime.config.ConfigException;
import turboprop.runtime.config.Configuration;

class EngineSettingsTest {
  @Test
  void nothingNeedsToBeSet() {
    assertThat(EngineSettings.read(Configuration.parse("empty.yaml", "")).rules())
        .isEqualTo(Tuning.DEFAULT);
  }

  @Test
  void aValueThatWouldStallOrOverflowTheEngineIsRefused() {
    for (String setting : new String[] {"launchWindow: 0", "maxMapOutputSize: 2Gi"}) {
      assertThatThrownBy(() -> Tuning.configured(setting))
          .isInstanceOf(ConfigException.class)
          .hasMessageContaining("turboprop.engine." + setting.split(":")[0]);
    }
  }
}
