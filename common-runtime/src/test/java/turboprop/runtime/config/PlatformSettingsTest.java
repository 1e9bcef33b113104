package turboprop.runtime.config;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.smallrye.config.PropertiesConfigSource;
import io.smallrye.config.SmallRyeConfig;
import io.smallrye.config.SmallRyeConfigBuilder;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class PlatformSettingsTest {
  private static final String CONSUMERS = "mp.messaging.connector.smallrye-kafka.";

  @Test
  void withoutFilesAServiceListensOnLoopbackAndIsNoStaticMember() {
    PlatformSettings settings = read("");
    assertThat(settings.instance()).isNotEmpty().isEqualTo(read("").instance());
    assertThat(QuarkusSettings.source(settings).getProperties())
        .containsEntry("quarkus.http.host", "127.0.0.1")
        .containsEntry("quarkus.http.port", "30080")
        .containsEntry("turboprop.cluster", "default")
        .doesNotContainKey(CONSUMERS + "group.instance.id");
  }

  @Test
  void derivesQuarkusKeys() {
    PlatformSettings settings =
        read(
            """
            instance: gateway-0, database: {host: "::1", port: 6000, name: flows, password: hunter2},
            kafka: {bootstrapServers: ["a:1", "b:2"], sessionTimeout: 30s}
            """);
    assertThat(QuarkusSettings.source(settings).getProperties())
        .containsEntry(
            "turboprop.database.jdbc-url",
            "jdbc:postgresql://[::1]:6000/flows?sslmode=disable&loginTimeout=30")
        .containsEntry("kafka.bootstrap.servers", "a:1,b:2")
        .containsEntry(CONSUMERS + "session.timeout.ms", "30000")
        .containsEntry(CONSUMERS + "heartbeat.interval.ms", "3000")
        .containsEntry(CONSUMERS + "group.instance.id", "gateway-0");
    assertThat(settings.toString()).doesNotContain("hunter2");
  }

  @ParameterizedTest
  @ValueSource(strings = {"a${b}c", "$$", "end$", "a\\$b", "a\\b,c}"})
  void aPasswordReachesTheDatasourceUnchanged(String password) {
    SmallRyeConfig config =
        new SmallRyeConfigBuilder()
            .addDefaultInterceptors()
            .withSources(
                QuarkusSettings.source(read("database: {password: '" + password + "'}")),
                new PropertiesConfigSource(
                    Map.of("used", "${turboprop.database.password}"), "service", 250))
            .build();
    assertThat(config.getValue("used", String.class)).isEqualTo(password);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          cluster: East.1                      | cluster
          instance: a b                        | instance
          http: {port: 70000}                  | http.port
          database: {host: db/x}               | database.host
          kafka: {bootstrapServers: no-port}   | kafka.bootstrapServers
          kafka: {partitions: 0}               | kafka.partitions
          kafka: {retention: 0}                | kafka.retention
          kafka: {sessionTimeout: 5ms}         | kafka.sessionTimeout
          log: {format: xml}                   | log.format
          log: {level: loud}                   | log.level
          tracing: {endpoint: "otel:4318"}     | tracing.endpoint
          tracing: {endpoint: "http://a:b@c"}  | tracing.endpoint
          tracing: {sampleRatio: 1.5}          | tracing.sampleRatio
          storage: {path: "/data/a%20b"}       | storage.path
          storage: {path: "/data/[x]"}         | storage.path
          storage: {path: "file:///data"}      | storage.path
          """)
  void refusesAWrongValue(String text, String key) {
    assertThatThrownBy(() -> read(text))
        .hasMessageStartingWith("f.yaml: turboprop." + key + ": must ");
  }

  @Test
  void theManualHasEveryKey() throws IOException {
    Configuration configuration = Configuration.parse("f.yaml", "");
    PlatformSettings.read(configuration);
    assertThat(Files.readString(Path.of("../docs/reference/configuration.md")))
        .contains(configuration.askedKeys().stream().map(key -> "`" + key + "`").toList());
  }

  private static PlatformSettings read(String entries) {
    return PlatformSettings.read(Configuration.parse("f.yaml", "turboprop: {" + entries + "}"));
  }
}
