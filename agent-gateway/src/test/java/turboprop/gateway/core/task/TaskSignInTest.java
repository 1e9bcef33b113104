package turboprop.gateway.core.task;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import turboprop.v1.LaunchAttempt;

class TaskSignInTest {
  /** Runs the token's program, which prints the host that it would connect to, and stops there. */
  private static final String FIRST_HOP =
      """
      import os, socket, sys
      socket.create_connection = lambda address, *rest: sys.exit(print(address[0]))
      exec(os.environ["_TURBOPROP_TOKEN_PROGRAM"])
      """;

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

  @ParameterizedTest
  @CsvSource({
    "admin.test, true, HTTP_PROXY=http://proxy.test, admin.test",
    "admin.test, false, HTTPS_PROXY=http://proxy.test, admin.test",
    "admin.test, true, http_proxy=http://proxy.test no_grpc_proxy=.test, admin.test",
    "127.0.0.2, true, http_proxy=http://proxy.test no_proxy=127.0.0.0/8, 127.0.0.2",
    "admin.test, true, http_proxy=http://proxy.test no_proxy=other.test, proxy.test",
    "admin.test, false, grpc_proxy=http://proxy.test, proxy.test"
  })
  void theKeyPassesOnlyTheProxyThatGrpcUses(
      String admin, String isPlain, String proxySettings, String firstHop, @TempDir Path home)
      throws IOException {
    ProcessBuilder task =
        new ProcessBuilder("python3", "-c", FIRST_HOP)
            .directory(home.toFile())
            .redirectErrorStream(true);
    Map<String, String> environment = task.environment();
    environment.keySet().retainAll(List.of("PATH"));
    environment.putAll(variables("key", "PATH"));
    environment.put("HOME", home.toString());
    environment.put("FLYTE_PLATFORM_URL", admin + ":30080");
    environment.put("FLYTE_PLATFORM_INSECURE", isPlain);
    for (String setting : proxySettings.split(" ", -1)) {
      String[] parts = setting.split("=", 2);
      environment.put(parts[0], parts[1]);
    }

    try (var output = task.start().getInputStream()) {
      assertThat(new String(output.readAllBytes(), UTF_8).strip()).isEqualTo(firstHop);
    }
  }

  private static Map<String, String> variables(String key, String other) {
    LaunchAttempt.Builder launch = Samples.launch();
    launch.getTemplateBuilder().getMetadataBuilder().setIsEager(true);
    launch.getSettingsBuilder().setTaskKey(key);
    return TaskSignIn.variables(Samples.attempt("n0", launch), List.of(other));
  }
}
