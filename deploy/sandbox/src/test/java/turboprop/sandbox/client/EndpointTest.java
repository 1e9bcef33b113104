package turboprop.sandbox.client;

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
import turboprop.sandbox.Refusal;

class EndpointTest {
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
    assertThat(Endpoint.parse(address)).isEqualTo(new Endpoint(host, port, tls));
  }

  @ParameterizedTest
  @ValueSource(strings = {"", ":81", "a:0", "a:65536", "a:b", "a b", "ftp://a", "a:81/path"})
  void refusesWhatIsNoAddress(String address) {
    assertThatThrownBy(() -> Endpoint.parse(address))
        .isInstanceOf(Refusal.class)
        .hasMessage("The endpoint must be HOST:PORT, got '%s'", address);
  }

  @Test
  void eachOfFlytekitsSourcesBeatsTheOnesBeforeIt() throws IOException {
    assertThat(found(Map.of())).isEqualTo(new Endpoint("localhost", 30080, false));

    Files.createDirectory(home.resolve(".flyte"));
    Files.writeString(home.resolve(".flyte/config.yaml"), "admin: {endpoint: 'dns:///yaml'}");
    assertThat(found(Map.of())).isEqualTo(new Endpoint("yaml", 443, true));

    Files.writeString(
        home.resolve(".flyte/config"), "[a]\nurl=no\n[platform]\nURL = ini:1\n[b]\ninsecure=True");
    assertThat(found(Map.of())).isEqualTo(new Endpoint("ini", 1, true));

    Files.writeString(here.resolve("flytekit.config"), "[platform]\nurl: local:2\ninsecure=True");
    assertThat(found(Map.of())).isEqualTo(new Endpoint("local", 2, false));

    Files.writeString(here.resolve("named.yml"), "admin: {endpoint: 'named:3', insecure: true}");
    assertThat(found(Map.of("FLYTECTL_CONFIG", "named.yml")))
        .isEqualTo(new Endpoint("named", 3, false));

    assertThat(found(Map.of("FLYTE_PLATFORM_URL", "env:4", "FLYTE_PLATFORM_INSECURE", "false")))
        .isEqualTo(new Endpoint("env", 4, true));
  }

  private Endpoint found(Map<String, String> environment) {
    return Endpoint.of(ClientConfig.find(environment, here, home));
  }
}
