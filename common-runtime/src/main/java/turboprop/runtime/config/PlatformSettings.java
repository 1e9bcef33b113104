package turboprop.runtime.config;

import static turboprop.runtime.config.ValueParsers.matching;

import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.UUID;
import java.util.regex.Pattern;

/**
 * What every service needs to know about its installation.
 *
 * @param stableInstance a name that this process keeps across restarts, and shares with no replica
 * @param replicationFactor empty for the broker's default
 * @param storagePath the blob store's folder, absolute
 */
public record PlatformSettings(
    String cluster,
    Optional<String> stableInstance,
    String httpHost,
    int httpPort,
    DatabaseSettings database,
    String bootstrapServers,
    KafkaSecurity kafkaSecurity,
    int partitions,
    Optional<Short> replicationFactor,
    Duration retention,
    Duration sessionTimeout,
    Duration handOverTimeout,
    Path storagePath,
    TelemetrySettings telemetry) {

  private static final String RANDOM_INSTANCE = UUID.randomUUID().toString();
  private static final String HOST = "[\\w.-]+|\\[?[0-9a-fA-F.]*:[0-9a-fA-F:.]+]?";
  private static final Pattern BROKER = Pattern.compile("(\\w+://)?(" + HOST + "):\\d{1,5}");

  /** flytekit decodes escapes in a path and expands patterns, and so would miss the files. */
  private static final Pattern MISREAD_IN_PATHS = Pattern.compile("%\\p{XDigit}{2}|[*?\\[\\]]");

  public static PlatformSettings read(Configuration configuration) {
    Section own = configuration.section(Configuration.OWN_SECTION);
    Section kafka = own.section("kafka");
    Section database = own.section("database");
    return new PlatformSettings(
        own.value(
                "cluster",
                matching(
                    "[a-z0-9]([a-z0-9-]{0,61}[a-z0-9])?",
                    "up to 63 lower-case letters, digits and inner hyphens"))
            .orElse("default"),
        own.value(
            "instance",
            matching("\\w[\\w.-]{0,199}", "up to 200 letters, digits, '.', '_' and '-'")),
        host(own.section("http")),
        own.integer("http.port", 30080, 0, 65535),
        DatabaseSettings.of(database, host(database)),
        bootstrapServers(kafka),
        KafkaSecurity.of(kafka),
        kafka.integer("partitions", 16, 1, 1024),
        kafka.value(
            "replicationFactor", text -> (short) ValueParsers.integer(text, 1, Short.MAX_VALUE)),
        kafka.positiveDuration("retention", Duration.ofDays(7)),
        sessionTimeout(kafka),
        handOverTimeout(kafka),
        own.value("storage.path", PlatformSettings::storagePath)
            .orElseGet(() -> Path.of(System.getProperty("user.home"), ".turboprop", "blobs")),
        TelemetrySettings.of(own));
  }

  /** The stable name, or else one that lasts as long as this process. */
  public String instance() {
    return stableInstance.orElse(RANDOM_INSTANCE);
  }

  private static String host(Section section) {
    return section
        .value("host", matching(HOST, "a host name or an IP address"))
        .orElse("127.0.0.1");
  }

  private static String bootstrapServers(Section kafka) {
    List<String> brokers = kafka.strings("bootstrapServers");
    for (String broker : brokers) {
      if (!BROKER.matcher(broker).matches()) {
        throw kafka.invalid("bootstrapServers", "must list host:port pairs, got '" + broker + "'");
      }
    }
    return brokers.isEmpty() ? "127.0.0.1:9092" : String.join(",", brokers);
  }

  private static Duration sessionTimeout(Section kafka) {
    Duration timeout = kafka.duration("sessionTimeout", Duration.ofSeconds(10));
    if (timeout.compareTo(Duration.ofSeconds(1)) < 0
        || timeout.compareTo(Duration.ofMinutes(30)) > 0) {
      throw kafka.invalid("sessionTimeout", "must be from 1s to 30m");
    }
    return timeout;
  }

  /** The bound is below five minutes, after which Kafka evicts a consumer that has not polled. */
  private static Duration handOverTimeout(Section kafka) {
    Duration timeout = kafka.positiveDuration("handOverTimeout", Duration.ofSeconds(10));
    if (timeout.compareTo(Duration.ofMinutes(4)) > 0) {
      throw kafka.invalid("handOverTimeout", "must be at most 4m");
    }
    return timeout;
  }

  private static Path storagePath(String text) {
    if (text.isBlank() || text.contains("://")) {
      throw new IllegalArgumentException("must be a folder's path, got '" + text + "'");
    }
    Path path = Path.of(text).toAbsolutePath().normalize();
    if (path.getParent() == null) {
      throw new IllegalArgumentException("must not be the root of the file system");
    }
    if (MISREAD_IN_PATHS.matcher(path.toString()).find()) {
      throw new IllegalArgumentException(
          "must not contain %xx, *, ?, [ or ], which flytekit misreads, got '" + path + "'");
    }
    return path;
  }
}
