package turboprop.cli.connection;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import turboprop.cli.CommandException;

class AdminEndpointTest {
  @TempDir Path here;
  @TempDir Path home;

  @ParameterizedTest
  @CsvSource({
    "localhost:81, localhost, 81, false",
    "dns:///flyte.example:81, flyte.example, 81, false",
    "http://flyte.example/, flyte.example, 30080, false",
    "https://flyte.example, flyte.example, 443, true",
    "[::1]:81, [::1], 81, false"
  })
  void readsAnAddress(String address, String host, int port, boolean tls) {
    assertThat(AdminEndpoint.parse(address)).isEqualTo(new AdminEndpoint(host, port, tls));
  }

  @ParameterizedTest
  @ValueSource(strings = {"", ":81", "a:0", "a:65536", "a:b", "a b", "ftp://a", "a:81/path"})
  void refusesWhatIsNoAddress(String address) {
    assertThatThrownBy(() -> AdminEndpoint.parse(address))
        .isInstanceOf(CommandException.class)
        .hasMessage("The endpoint must be HOST:PORT, got '%s'", address);
  }

  @Test
  void eachOfFlytekitsSourcesBeatsTheOnesBeforeIt() throws IOException {
    assertThat(found(Map.of())).isEqualTo(new AdminEndpoint("localhost", 30080, false));

    Files.createDirectory(home.resolve(".flyte"));
    Files.writeString(home.resolve(".flyte/config.yaml"), "admin: {endpoint: 'dns:///yaml'}");
    assertThat(found(Map.of())).isEqualTo(new AdminEndpoint("yaml", 443, true));

    Files.writeString(
        home.resolve(".flyte/config"), "[a]\nurl=no\n[platform]\nURL = ini:1\n[b]\ninsecure=True");
    assertThat(found(Map.of())).isEqualTo(new AdminEndpoint("ini", 1, true));

    Files.writeString(here.resolve("flytekit.config"), "[platform]\nurl: local:2\ninsecure=True");
    assertThat(found(Map.of())).isEqualTo(new AdminEndpoint("local", 2, false));

    Files.writeString(here.resolve("named.yml"), "admin: {endpoint: 'named:3', insecure: true}");
    assertThat(found(Map.of("FLYTECTL_CONFIG", "named.yml")))
        .isEqualTo(new AdminEndpoint("named", 3, false));

    assertThat(found(Map.of("FLYTE_PLATFORM_URL", "env:4", "FLYTE_PLATFORM_INSECURE", "false")))
        .isEqualTo(new AdminEndpoint("env", 4, true));
  }

  private AdminEndpoint found(Map<String, String> environment) {
    return AdminEndpoint.of(ClientConfig.find(environment, here, home));
  }
}
