package turboprop.runtime.config;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.vertx.pgclient.PgConnectOptions;
import io.vertx.pgclient.SslMode;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import javax.security.sasl.Sasl;
import org.apache.kafka.common.config.types.Password;
import org.apache.kafka.common.security.JaasContext;
import org.apache.kafka.common.security.auth.AuthenticateCallbackHandler;
import org.apache.kafka.common.utils.Utils;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class SecuredConnectionsTest {
  private static final String CERTIFICATE =
      """
      -----BEGIN CERTIFICATE-----
      MIIBdDCCARmgAwIBAgIUIJ3uiQ2FrmtAsfhjdoouSA/3nZ0wCgYIKoZIzj0EAwIw
      DzENMAsGA1UEAwwEdGVzdDAeFw0yNjEyMjUxNzIzNDlaFw0yNjEyMjYxNzIzNDla
      MA8xDTALBgNVBAMMBHRlc3QwWTATBgcqhkjOPQIBBggqhkjOPQMBBwNCAARnMfIu
      d7MHmxiXg/GCijwBHX5wnQrb/i6E7vCfftbdLzi2Q0hGpLOeTVbxAsTRf2nTQKK5
      A4EN2AUZpLK2RN0co1MwUTAdBgNVHQ4EFgQU+4oxYX/kcPEVG5IaP0SQifpVYWEw
      HwYDVR0jBBgwFoAU+4oxYX/kcPEVG5IaP0SQifpVYWEwDwYDVR0TAQH/BAUwAwEB
      /zAKBggqhkjOPQQDAgNJADBGAiEA3/stKU/9yEEvJCNz7C037qPgAEWNPFShMjIs
      Ypp2BS4CIQDOpTlY/0ZhMp1Dxz+N8Z76CzuWH0vkONxul0/HLrNbAg==
      -----END CERTIFICATE-----
      """;

  @TempDir Path folder;

  @BeforeEach
  void writeFiles() throws IOException {
    Files.writeString(folder.resolve("ca.pem"), CERTIFICATE);
    Files.writeString(folder.resolve("password"), "hunter2\n");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          tls: {caFile: ""}, sasl: {mechanism: "", user: ""}                  | PLAINTEXT
          tls: {enabled: true}                                                | SSL
          tls: {caFile: DIR/ca.pem}                                           | SSL
          sasl: {mechanism: plain, user: u, password: p}                      | SASL_PLAINTEXT
          tls: {enabled: true}, sasl: {mechanism: PLAIN, user: u, password: p} | SASL_SSL
          """)
  void kafkasProtocolFollowsFromWhatIsSet(String kafka, String protocol) {
    assertThat(read("kafka: {" + kafka + "}").kafkaSecurity().protocol()).isEqualTo(protocol);
  }

  @ParameterizedTest
  @ValueSource(strings = {"a\" debug=\"true", "end\\", "a;b //c /*", "two\nlines", "grüße ${x}"})
  void aPasswordReachesKafkasLoginUnchanged(String password) {
    Map<String, String> environment =
        Map.of(
            "TURBOPROP_KAFKA_SASL_MECHANISM", "SCRAM-SHA-512",
            "TURBOPROP_KAFKA_SASL_USER", "u",
            "TURBOPROP_KAFKA_SASL_PASSWORD", password);
    PlatformSettings settings =
        PlatformSettings.read(Configuration.parse("f", "").overriddenBy(Map.of(), environment));
    var jaas = new Password(settings.kafkaSecurity().properties().get("sasl.jaas.config"));
    var login = JaasContext.loadClientContext(Map.of("sasl.jaas.config", jaas));
    assertThat(login.configurationEntries().get(0).getOptions())
        .isEqualTo(Map.of("username", "u", "password", password));
  }

  @Test
  void extensionsReachKafkasLoginWithTheirLetterCase() {
    PlatformSettings settings =
        read(
            """
            kafka: {sasl: {mechanism: OAUTHBEARER, user: u, password: p,
              tokenEndpoint: "https://login.example/token", extensions: {logicalCluster: lkc-1}}}
            """);
    var jaas = new Password(settings.kafkaSecurity().properties().get("sasl.jaas.config"));
    var login = JaasContext.loadClientContext(Map.of("sasl.jaas.config", jaas));
    assertThat(login.configurationEntries().get(0).getOptions())
        .isEqualTo(Map.of("extension_logicalCluster", "lkc-1"));
  }

  @Test
  void amazonsPlugInSignsTheLoginWithTheServicesIdentity() throws Exception {
    Map<String, String> properties =
        read("kafka: {tls: {enabled: true}, sasl: {mechanism: aws_msk_iam}}")
            .kafkaSecurity()
            .properties();
    var jaas = new Password(properties.get("sasl.jaas.config"));
    var entries =
        JaasContext.loadClientContext(Map.of("sasl.jaas.config", jaas)).configurationEntries();
    Class.forName(entries.get(0).getLoginModuleName());
    String mechanism = properties.get("sasl.mechanism");
    AuthenticateCallbackHandler handler =
        Utils.newInstance(
            properties.get("sasl.client.callback.handler.class"),
            AuthenticateCallbackHandler.class);
    handler.configure(properties, mechanism, entries);
    String broker = "b-1.example.kafka.eu-west-1.amazonaws.com";

    System.setProperty("aws.accessKeyId", "TESTKEY");
    System.setProperty("aws.secretAccessKey", "test");
    try {
      byte[] login =
          Sasl.createSaslClient(new String[] {mechanism}, null, "kafka", broker, Map.of(), handler)
              .evaluateChallenge(new byte[0]);
      assertThat(new String(login, StandardCharsets.UTF_8))
          .contains("kafka-cluster:Connect", "/eu-west-1/kafka-cluster/aws4_request", broker);
    } finally {
      System.clearProperty("aws.accessKeyId");
      System.clearProperty("aws.secretAccessKey");
      handler.close();
    }
  }

  @Test
  void passwordsComeFromFilesAndAreNotPrinted() {
    PlatformSettings settings =
        read(
            """
            database: {passwordFile: DIR/password},
            kafka: {sasl: {mechanism: PLAIN, user: u, passwordFile: DIR/password}}
            """);
    assertThat(settings.database().password()).isEqualTo("hunter2");
    assertThat(settings.toString()).doesNotContain("hunter2");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          mode: disable                       | DISABLE | false | false | sslmode=disable
          mode: require                       | REQUIRE | true  | false | sslmode=require
          mode: verify-ca, caFile: DIR/ca.pem | REQUIRE | false | false | sslmode=verify-ca&sslrootcert=
          caFile: DIR/ca.pem                  | REQUIRE | false | true  | sslmode=verify-full&sslrootcert=
          mode: verify-full                   | REQUIRE | false | true  | sslmode=verify-full&sslfactory=
          """)
  void everyKindOfConnectionChecksTheSame(
      String tls, SslMode mode, boolean trustsAll, boolean checksHost, String jdbc) {
    DatabaseSettings database = read("database: {tls: {" + tls + "}}").database();
    PgConnectOptions own = database.connectOptions();
    assertThat(own.getSslMode()).isEqualTo(mode);
    assertThat(own.isTrustAll()).isEqualTo(trustsAll);
    assertThat(own.getHostnameVerificationAlgorithm()).isEqualTo(checksHost ? "HTTPS" : "");
    assertThat(own.getTrustOptions() != null).isEqualTo(tls.contains("caFile"));
    assertThat(database.datasourceKeys())
        .containsEntry("reactive-ssl-mode", mode.value)
        .containsEntry("reactive-trust-all", String.valueOf(trustsAll))
        .containsEntry("reactive-host-check", checksHost ? "HTTPS" : "NONE")
        .hasEntrySatisfying("jdbc-url", url -> assertThat(url).contains("?" + jdbc));
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          kafka: {tls: {caFile: DIR/none}}                                  | kafka.tls.caFile
          kafka: {tls: {caFile: DIR/password}}                              | kafka.tls.caFile
          kafka: {tls: {caFile: DIR/ca.pem, enabled: false}}                | kafka.tls.enabled
          kafka: {tls: {certFile: DIR/ca.pem}}                              | kafka.tls.certFile
          kafka: {tls: {certFile: DIR/ca.pem, keyFile: DIR/password}}       | kafka.tls.keyFile
          kafka: {sasl: {mechanism: GSSAPI}}                                | kafka.sasl.mechanism
          kafka: {sasl: {user: u, password: hunter2}}                       | kafka.sasl.mechanism
          kafka: {sasl: {mechanism: PLAIN, password: hunter2}}              | kafka.sasl.user
          kafka: {sasl: {mechanism: PLAIN, user: u}}                        | kafka.sasl.password
          kafka: {sasl: {mechanism: PLAIN, user: u, password: p, scope: s}} | kafka.sasl.mechanism
          kafka: {sasl: {mechanism: OAUTHBEARER, user: u, password: hunter2}} | kafka.sasl.tokenEndpoint
          kafka: {sasl: {mechanism: OAUTHBEARER, tokenEndpoint: "file:///t"}} | kafka.sasl.tokenEndpoint
          kafka: {sasl: {mechanism: OAUTHBEARER, extensions: {"a=b c": d}}} | kafka.sasl.extensions
          kafka: {sasl: {mechanism: AWS_MSK_IAM}}                           | kafka.sasl.mechanism
          kafka: {sasl: {mechanism: AWS_MSK_IAM, password: hunter2}}        | kafka.sasl.password
          database: {password: hunter2, passwordFile: DIR/password}         | database.passwordFile
          database: {tls: {mode: prefer}}                                   | database.tls.mode
          database: {tls: {mode: require, caFile: DIR/ca.pem}}              | database.tls.mode
          """)
  void refusesWhatWouldBeLessSafeThanItLooks(String text, String key) {
    assertThatThrownBy(() -> read(text))
        .hasMessageContaining(": turboprop." + key + ": must ")
        .hasMessageNotContaining("hunter2");
  }

  private PlatformSettings read(String entries) {
    String text = "turboprop: {" + entries.replace("DIR", folder.toString()) + "}";
    return PlatformSettings.read(Configuration.parse("f.yaml", text));
  }
}
