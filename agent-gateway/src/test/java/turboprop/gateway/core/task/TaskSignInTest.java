package turboprop.gateway.core.task;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import turboprop.v1.LaunchAttempt;

class TaskSignInTest {
  @Test
  void anEagerTaskGetsTheKeyWhereSignInIsOn() {
    assertThat(variables("key", "FLYTE_CREDENTIALS_CLIENT_ID"))
        .containsEntry("_TURBOPROP_TASK_KEY", "key");
    assertThat(variables("", "PATH")).isEmpty();
  }

  @ParameterizedTest
  @ValueSource(strings = {"AUTH_MODE", "COMMAND", "CLIENT_SECRET", "CLIENT_SECRET_LOCATION"})
  void aTaskKeepsItsOwnCredentials(String name) {
    assertThat(variables("key", "FLYTE_CREDENTIALS_" + name)).isEmpty();
  }

  @Test
  void theKubeletFindsNothingToExpand() {
    assertThat(variables("key", "PATH").values())
        .isNotEmpty()
        .noneMatch(value -> value.contains("$"));
  }

  private static Map<String, String> variables(String key, String other) {
    LaunchAttempt.Builder launch = Samples.launch();
    launch.getTemplateBuilder().getMetadataBuilder().setIsEager(true);
    launch.getSettingsBuilder().setTaskKey(key);
    return TaskSignIn.variables(Samples.attempt("n0", launch), List.of(other));
  }
}
