package turboprop.runtime.blob.s3;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.Optional;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import turboprop.runtime.blob.provider.StoreProviders;
import turboprop.runtime.config.ConfigException;
import turboprop.runtime.config.Configuration;

class S3SettingsTest {
  private static final Optional<S3Access.Keys> KEYS =
      Optional.of(new S3Access.Keys("id", "hush", Optional.empty()));

  @Test
  void awsWithARoleNeedsOnlyBucketAndRegion() {
    var access = new S3Access(Optional.empty(), Optional.of("eu-west-1"), false, Optional.empty());
    assertThat(
            read(
                "type: s3, container: data, connection:"
                    + " {auth-type: iam, region: eu-west-1, endpoint: '', access-key: ''}"))
        .isEqualTo(new S3Settings("data", access, access));
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          region: eu-west-1                 | AWS_REGION         | eu-west-1  | true
          auth-type: iam                    | AWS_REGION         | eu-north-1 | true
          endpoint: minio                   | AWS_DEFAULT_REGION | eu-north-1 | false
          endpoint: minio, region: home     | AWS_REGION         | home       | false
          endpoint: minio                   | OTHER              |            | true
          """)
  void theRegionComesFromTheFileOrTheEnvironmentAndAwsIsAskedAnyway(
      String connection, String variable, String region, boolean asks) {
    var storage =
        configuration("container: data, connection: {" + connection + "}").section("storage");
    S3Access access = S3Settings.of(storage, Map.of(variable, "eu-north-1")).own();
    assertThat(access.region()).isEqualTo(Optional.ofNullable(region));
    assertThat(access.asksForRegion()).isEqualTo(asks);
  }

  @Test
  void readsTheOlderConnectionKeys() {
    var settings =
        read(
            "type: minio, container: data, connection:"
                + " {endpoint: 'minio:9000', disable-ssl: true, access-key: id, secret-key: hush}");
    assertThat(settings.own()).isEqualTo(pathStyle("http://minio:9000"));
    assertThat(settings.toString()).doesNotContain("hush");
  }

  @Test
  void stowBeatsConnectionAndSignedUrlsOverrideIt(@TempDir Path folder) throws IOException {
    Path secret = Files.writeString(folder.resolve("secret"), "hush\n");
    var settings =
        read(
            """
            type: stow, container: data, connection: {endpoint: 'http://unused'},
            stow: {kind: s3, config: {endpoint: minio, access_key_id: id, secret_key_path: '%s'}},
            signedURL: {stowConfigOverride: {endpoint: 'http://localhost:30002'}}
            """
                .formatted(secret));
    assertThat(settings.own()).isEqualTo(pathStyle("https://minio"));
    assertThat(settings.forClients()).isEqualTo(pathStyle("http://localhost:30002"));
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '"',
      textBlock =
          """
          type: s3                                            | storage.container: must be set
          container: 's3://data'                              | storage.container: must be a bucket's
          type: mem                                           | storage.type: must be s3 or minio or stow
          stow: {kind: swift}                                 | storage.stow.kind: must be s3 or google
          container: data, connection: {auth-type: accesskey} | connection.access-key: must be set
          container: data, connection: {access-key: id}       | connection.secret-key: must be set
          container: data, connection: {auth-type: none}      | must be accesskey or iam
          container: data, connection: {region: 'eu west'}    | must be a region
          container: data, connection: {endpoint: 'ftp://h'}  | must be a URL
          container: data, connection: {endpoint: 'id:hush@h'} | must be a URL
          """)
  void namesTheWrongKey(String storage, String message) {
    assertThatThrownBy(() -> StoreProviders.read(configuration(storage)))
        .isInstanceOf(ConfigException.class)
        .hasMessageContaining(message)
        .hasMessageNotContaining("hush");
  }

  private static S3Access pathStyle(String endpoint) {
    return new S3Access(Optional.of(URI.create(endpoint)), Optional.empty(), true, KEYS);
  }

  private static Configuration configuration(String storage) {
    return Configuration.parse("f", "storage: {" + storage + "}");
  }

  private static S3Settings read(String storage) {
    return S3Settings.of(configuration(storage).section("storage"), Map.of());
  }
}
