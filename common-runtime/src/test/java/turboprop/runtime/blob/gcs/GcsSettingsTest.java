package turboprop.runtime.blob.gcs;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.net.URI;
import java.util.List;
import java.util.Optional;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import turboprop.runtime.blob.provider.StoreProviders;
import turboprop.runtime.config.ConfigException;
import turboprop.runtime.config.Configuration;

class GcsSettingsTest {
  @Test
  void theKeysOfFlytesChartsMeanDefaultCredentials() {
    var configuration = configuration("data", "json: '', project_id: one, scopes: 'a, b'", "");
    StoreProviders.read(configuration);

    var access =
        new GcsAccess(GcsAccess.GOOGLE, Optional.empty(), Optional.of("one"), List.of("a", "b"));
    assertThat(GcsSettings.of(configuration.section("storage")))
        .isEqualTo(new GcsSettings("data", access, access));
    assertThat(access.isAnonymous()).isFalse();
    assertThat(configuration.warnings()).isEmpty();
  }

  @Test
  void signedUrlsMayHaveTheirOwnKeyAndAddress() {
    String key = TestAccount.json(URI.create("http://127.0.0.1:1"));
    var configuration =
        configuration("data", "", "endpoint: 'https://files.example/', json: '" + key + "'");

    var settings = GcsSettings.of(configuration.section("storage"));

    assertThat(settings.own().key()).isEmpty();
    assertThat(settings.forClients().key()).contains(key);
    assertThat(settings.forClients().endpoint()).hasToString("https://files.example");
    assertThat(settings.toString()).doesNotContain("PRIVATE");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
          gs://data | json: ''                 | storage.container: must be a bucket's bare name
          data      | json: hush               | config.json: must be the JSON text
          data      | json: '{"type": "hush"}' | config.json: must be the JSON text
          data      | endpoint: 'ftp://h'      | config.endpoint: must be an http or https URL
          """)
  void namesTheWrongKeyAndNoSecret(String container, String keys, String message) {
    var configuration = configuration(container, keys, "");
    assertThatThrownBy(() -> StoreProviders.read(configuration))
        .isInstanceOf(ConfigException.class)
        .hasMessageContaining(message)
        .hasMessageNotContaining("hush");
  }

  private static Configuration configuration(String container, String keys, String overrides) {
    return Configuration.parse(
        "f",
        "storage: {type: stow, container: '%s', stow: {kind: google, config: {%s}}, signedUrl: {stowConfigOverride: {%s}}}"
            .formatted(container, keys, overrides));
  }
}
