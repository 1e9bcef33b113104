package turboprop.runtime.blob.azure;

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
import turboprop.runtime.blob.provider.StoreProviders;
import turboprop.runtime.config.ConfigException;
import turboprop.runtime.config.Configuration;

class AzureSettingsTest {
  @Test
  void anAccountAloneMeansDefaultCredentialsInThePublicCloud() {
    var settings =
        AzureSettings.of(configuration("data", "account: one, key: ''", "").section("storage"));

    assertThat(settings.own().endpoint()).hasToString("https://one.blob.core.windows.net");
    assertThat(settings.own().key()).isEmpty();
    assertThat(settings.forClients()).isEqualTo(settings.own());
    assertThat(settings.uploadConcurrency()).isEqualTo(4);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "domain_suffix: core.example, upload_concurrency: 8, base_url: old.example",
        "base_url: core.example, upload_concurrency: '8'",
        "configDomainSuffix: core.example, configUploadConcurrency: 8"
      })
  void everyNameOfAKeyIsRead(String keys) {
    var configuration = configuration("data", "account: one, " + keys, "key: hush");
    StoreProviders.read(configuration);

    var settings = AzureSettings.of(configuration.section("storage"));

    assertThat(settings.own().endpoint()).hasToString("https://one.blob.core.example");
    assertThat(settings.uploadConcurrency()).isEqualTo(8);
    assertThat(settings.forClients().key()).contains("hush");
    assertThat(settings.toString()).doesNotContain("hush");
    assertThat(configuration.warnings()).isEmpty();
  }

  @Test
  void aKeyMayBeInAFile(@TempDir Path folder) throws IOException {
    Path file = Files.writeString(folder.resolve("key"), "hush\n");
    var configuration =
        configuration("data", "account: one, key_path: '" + file + "'", "key: else");

    var settings = AzureSettings.of(configuration.section("storage"));

    assertThat(settings.own().key()).contains("hush");
    assertThat(settings.forClients().key()).contains("else");
  }

  @Test
  void aPodThatKnowsNoAccountSaysWhatToSet() {
    assertThatThrownBy(() -> new AzureProvider().podTransfer(Map.of()).open("abfs://data/a"))
        .hasMessageContaining("set AZURE_STORAGE_ACCOUNT_NAME");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
          abfs://data | account: one                            | storage.container: must be a container's bare name
          data        | key: hush                               | config.account: must be set
          data        | account: one.example                    | config.account: must be a storage account's name
          data        | account: one, key: 'hush!'              | config.key: must be the account's key
          data        | account: one, domain_suffix: 'http://h' | config.domain_suffix: must be a domain
          data        | account: one, upload_concurrency: 65    | config.upload_concurrency: must be at most 64
          data        | account: one, endpoint: 'http://h/one'  | config.key: must be set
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
        "storage: {type: stow, container: '%s', stow: {kind: azure, config: {%s}}, signedUrl: {stowConfigOverride: {%s}}}"
            .formatted(container, keys, overrides));
  }
}
