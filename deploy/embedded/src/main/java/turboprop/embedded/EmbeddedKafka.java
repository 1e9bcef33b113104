package turboprop.embedded;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.OutputStream;
import java.io.PrintStream;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Properties;
import java.util.function.Predicate;
import java.util.logging.Level;
import java.util.logging.Logger;
import java.util.stream.Stream;
import kafka.server.KafkaConfig;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.metadata.storage.Formatter;
import org.apache.kafka.server.common.MetadataVersion;
import org.jspecify.annotations.Nullable;

/**
 * A one-node Kafka cluster inside this JVM. Having no replica to rely on, it flushes every batch to
 * disk before it acknowledges it. It creates no topic unasked.
 */
public final class EmbeddedKafka implements EmbeddedServer {
  private static final int NODE_ID = 1;
  private static final String CONTROLLER = "CONTROLLER";

  /** Held here because a logger that nobody refers to forgets its level. */
  private static final List<Logger> LOGGERS =
      Stream.of("kafka", "org.apache.kafka", "state.change.logger").map(Logger::getLogger).toList();

  /** Without this file, the next start checks the end of every log. */
  private static final String CLEAN_STOP = ".kafka_cleanshutdown";

  private static final String METADATA_LOG = "__cluster_metadata-0";

  private final Path data;
  private final Predicate<TcpConnection> admits;
  private final int port;
  private final int controllerPort = Loopback.freePort();
  private final List<HeldPort> ports = new ArrayList<>();
  private @Nullable KafkaNode node;

  private EmbeddedKafka(Path data, int port, Predicate<TcpConnection> admits) {
    this.data = data;
    this.port = port;
    this.admits = admits;
  }

  /** Starts a broker that serves every client. */
  public static EmbeddedKafka start(Path folder) {
    return start(folder, connection -> true);
  }

  /**
   * Starts on the data in {@code folder}, which is created if need be, and returns once clients can
   * connect. The port is the one that this folder had last time, if it is free.
   *
   * @param admits is asked once for each connection to the broker or the controller, their own
   *     included, before its first request is handled
   */
  public static EmbeddedKafka start(Path folder, Predicate<TcpConnection> admits) {
    LOGGERS.forEach(logger -> logger.setLevel(Level.WARNING));
    EmbeddedKafka kafka = null;
    try {
      Path data = Files.createDirectories(folder.resolve("data")).toRealPath();
      if (!Files.exists(data.resolve("meta.properties"))) {
        format(data);
      }
      kafka = new EmbeddedKafka(data, Loopback.rememberedPort(folder.resolve("port")), admits);
      kafka.ports.add(HeldPort.of(kafka.port));
      kafka.ports.add(HeldPort.of(kafka.controllerPort));
      kafka.launch();
      return kafka;
    } catch (Exception | InternalError e) {
      if (kafka != null) {
        kafka.close();
      }
      throw new StartFailure("Cannot start Kafka in " + folder, e);
    }
  }

  public String bootstrapServers() {
    return Loopback.HOST + ":" + port;
  }

  public int port() {
    return port;
  }

  @Override
  public boolean isRunning() {
    return node != null && !node.hasFailed();
  }

  @Override
  public void suspend() {
    if (node != null) {
      stop(node);
      forceLogRecovery();
    }
  }

  @Override
  public void resume() {
    try {
      launch();
    } catch (Exception | InternalError e) {
      suspend();
      throw new StartFailure("Cannot start Kafka in " + data.getParent(), e);
    }
  }

  @Override
  public void close() {
    KafkaNode last = node;
    if (last != null) {
      stop(last);
      if (last.hasFailed()) {
        forceLogRecovery();
      }
    }
    ports.forEach(HeldPort::close);
  }

  /** A mapped index for which the disk has no room shows as an {@link InternalError}. */
  private void launch() {
    node =
        new KafkaNode(KafkaConfig.fromProps(settings(data, port, controllerPort), false), admits);
    node.start();
  }

  private void stop(KafkaNode running) {
    node = null;
    running.stop();
  }

  /** Kafka calls a stop clean even if a write before it, to a mapped index, found no room. */
  private void forceLogRecovery() {
    try {
      Files.deleteIfExists(data.resolve(CLEAN_STOP));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private static void format(Path data) throws Exception {
    new Formatter()
        .setPrintStream(new PrintStream(OutputStream.nullOutputStream(), false, UTF_8))
        .setNodeId(NODE_ID)
        .setClusterId(Uuid.randomUuid().toString())
        .setDirectories(List.of(data.toString()))
        .setMetadataLogDirectory(data.toString())
        .setControllerListenerName(CONTROLLER)
        .setReleaseVersion(MetadataVersion.LATEST_PRODUCTION)
        .run();
  }

  /**
   * The broker drops its connection if a heartbeat takes half of this time. On a starved machine
   * the check of each new connection can take seconds, so a short session never recovers. But after
   * a crash the controller refuses the new broker until the old one's session has expired.
   */
  private static Duration sessionTimeout(Path data) {
    boolean hasRun = Files.exists(data.resolve(METADATA_LOG));
    boolean crashed = hasRun && !Files.exists(data.resolve(CLEAN_STOP));
    return Duration.ofSeconds(crashed ? 3 : 30);
  }

  private static Properties settings(Path data, int port, int controllerPort) {
    String controller = Loopback.HOST + ":" + controllerPort;
    var settings = new Properties();
    settings.put("process.roles", "broker,controller");
    settings.put("node.id", Integer.toString(NODE_ID));
    settings.put(
        "listeners",
        "PLAINTEXT://%s:%d,%s://%s".formatted(Loopback.HOST, port, CONTROLLER, controller));
    settings.put("controller.listener.names", CONTROLLER);
    settings.put("controller.quorum.voters", NODE_ID + "@" + controller);
    settings.put("principal.builder.class", KafkaClientCheck.class.getName());
    settings.put("log.dirs", data.toString());
    settings.put("log.flush.interval.messages", "1");
    settings.put("auto.create.topics.enable", "false");

    settings.put("offsets.topic.replication.factor", "1");
    settings.put("offsets.topic.num.partitions", "1");
    settings.put("transaction.state.log.replication.factor", "1");
    settings.put("transaction.state.log.min.isr", "1");

    settings.put("broker.session.timeout.ms", Long.toString(sessionTimeout(data).toMillis()));
    settings.put("broker.heartbeat.interval.ms", "250");
    settings.put("initial.broker.registration.timeout.ms", "180000");
    settings.put("group.initial.rebalance.delay.ms", "0");
    settings.put("group.min.session.timeout.ms", "1000");
    settings.put("group.coordinator.append.linger.ms", "0");

    // An idle broker writes nothing, and a crashed one has little to read again.
    settings.put("metadata.max.idle.interval.ms", "0");
    settings.put("log.segment.bytes", Integer.toString(32 << 20));
    settings.put("offsets.topic.segment.bytes", Integer.toString(8 << 20));
    settings.put("log.index.size.max.bytes", Integer.toString(1 << 20));
    settings.put("log.cleaner.dedupe.buffer.size", Integer.toString(2 << 20));
    settings.put("num.network.threads", "2");
    settings.put("num.io.threads", "4");
    settings.put("background.threads", "2");
    settings.put("group.coordinator.threads", "1");
    settings.put("metric.reporters", "");
    return settings;
  }
}
