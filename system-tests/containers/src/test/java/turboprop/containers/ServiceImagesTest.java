package turboprop.containers;

import static org.assertj.core.api.Assertions.assertThat;
import static turboprop.containers.Containers.assertStopsCleanly;
import static turboprop.containers.Containers.output;
import static turboprop.containers.Containers.succeeds;

import java.util.Objects;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.testcontainers.containers.GenericContainer;

/**
 * Runs each service's image against Kafka and PostgreSQL in containers of their own. Those are the
 * compose file's images, or else the stand-ins of {@code make test-images}. All containers share
 * one network namespace that has only loopback.
 */
@Timeout(value = 10, unit = TimeUnit.MINUTES)
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
class ServiceImagesTest {
  private static final String PULL = "docker compose pull kafka postgres";
  private static final int PORT = 30080;

  private GenericContainer<?> postgres;
  private GenericContainer<?> kafka;

  @BeforeAll
  void startServers() {
    postgres = Containers.firstOf(PULL, "postgres:17", "localhost/turboprop-test/postgres");
    kafka = Containers.firstOf(PULL, "apache/kafka:4.1.2", "localhost/turboprop-test/kafka");
    postgres
        .withNetworkMode("none")
        .withCommand("postgres", "-c", "listen_addresses=127.0.0.1")
        .withEnv("POSTGRES_USER", "turboprop")
        .withEnv("POSTGRES_PASSWORD", "secret")
        .withEnv("POSTGRES_DB", "turboprop")
        .waitingFor(succeeds("pg_isready -h 127.0.0.1 -U turboprop"))
        .start();
    kafka
        .withNetworkMode(network())
        .withEnv("CLUSTER_ID", "dHVyYm9wcm9wLWxvY2FsMQ")
        .withEnv("KAFKA_NODE_ID", "1")
        .withEnv("KAFKA_PROCESS_ROLES", "broker,controller")
        .withEnv("KAFKA_LISTENERS", "PLAINTEXT://127.0.0.1:9092,CONTROLLER://127.0.0.1:9093")
        .withEnv("KAFKA_ADVERTISED_LISTENERS", "PLAINTEXT://127.0.0.1:9092")
        .withEnv("KAFKA_CONTROLLER_LISTENER_NAMES", "CONTROLLER")
        .withEnv("KAFKA_CONTROLLER_QUORUM_VOTERS", "1@127.0.0.1:9093")
        .withEnv("KAFKA_LOG_DIRS", "/var/lib/kafka/data")
        .withEnv("KAFKA_OFFSETS_TOPIC_REPLICATION_FACTOR", "1")
        .withEnv("KAFKA_OFFSETS_TOPIC_NUM_PARTITIONS", "1")
        .withEnv("KAFKA_GROUP_INITIAL_REBALANCE_DELAY_MS", "0")
        .withEnv("KAFKA_HEAP_OPTS", "-Xmx512m")
        .waitingFor(succeeds("bash -c '</dev/tcp/127.0.0.1/9092'"))
        .start();
  }

  @AfterAll
  void stopServers() {
    // Kafka goes first, because it uses the other's network namespace.
    Stream.of(kafka, postgres).filter(Objects::nonNull).forEach(GenericContainer::stop);
  }

  /** The cluster has a name of its own, so its heartbeats cannot satisfy the other test. */
  @ParameterizedTest
  @CsvSource({
    "admin, admin",
    "propeller, propeller_alone",
    "gateway, gateway_alone",
    "gateway-python, gateway_alone"
  })
  void aServiceStartsAloneAsAnOrdinaryUserAndStopsOnSigterm(String image, String schema)
      throws Exception {
    sql("drop schema if exists %s cascade".formatted(schema));
    try (var service = service(image, PORT).withEnv("TURBOPROP_CLUSTER", "alone")) {
      service.start();

      assertThat(output(service, "stat", "--format=%u", "/proc/1")).isEqualTo("10001");
      assertThat(sql("select bool_and(success) from %s.flyway_schema_history".formatted(schema)))
          .isEqualTo("t");
      assertStopsCleanly(service);
    }
  }

  @Test
  void adminHearsOfTheClusterThroughKafka() {
    try (var admin = service("admin", PORT);
        var propeller = service("propeller", PORT + 1);
        var gateway = service("gateway", PORT + 2)) {
      Stream.of(admin, propeller, gateway).forEach(GenericContainer::start);

      succeeds(listedAs("HEALTHY")).waitUntilReady(admin);

      assertStopsCleanly(gateway);
      succeeds(listedAs("DOWN")).waitUntilReady(admin);
    }
  }

  private GenericContainer<?> service(String image, int port) {
    return Containers.turboprop(image)
        .withNetworkMode(network())
        .withEnv("TURBOPROP_DATABASE_PASSWORD", "secret")
        .withEnv("TURBOPROP_KAFKA_PARTITIONS", "1")
        .withEnv("TURBOPROP_HTTP_HOST", "127.0.0.1")
        .withEnv("TURBOPROP_HTTP_PORT", String.valueOf(port))
        .waitingFor(succeeds("probe"));
  }

  /** A command that succeeds if the default cluster has this state. The images have no curl. */
  private static String listedAs(String state) {
    return """
        bash -c 'exec 3<>/dev/tcp/127.0.0.1/%d
        printf "GET /api/turboprop/v1/clusters HTTP/1.1\\r\\n" >&3
        printf "Host: localhost\\r\\nConnection: close\\r\\n\\r\\n" >&3
        tr -d "\\" \\n" <&3 | grep -q id:default,state:%s'
        """
        .formatted(PORT, state);
  }

  private String sql(String statement) throws Exception {
    return output(postgres, "psql", "postgresql://turboprop:secret@127.0.0.1", "-tAc", statement);
  }

  private String network() {
    return "container:" + postgres.getContainerId();
  }
}
