package turboprop.embedded;

import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.channels.SocketChannel;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Predicate;
import java.util.stream.Stream;
import kafka.network.Processor;
import kafka.server.BrokerServer;
import kafka.server.ControllerServer;
import kafka.server.KafkaConfig;
import kafka.server.KafkaRaftServer;
import kafka.server.KafkaRaftServer$;
import kafka.server.Server$;
import kafka.server.SharedServer;
import org.apache.kafka.common.network.KafkaChannel;
import org.apache.kafka.common.utils.Exit;
import org.apache.kafka.common.utils.Time;
import org.apache.kafka.raft.QuorumConfig;
import org.apache.kafka.server.fault.FaultHandler;
import org.apache.kafka.server.fault.LoggingFaultHandler;
import org.jspecify.annotations.Nullable;
import org.slf4j.LoggerFactory;
import scala.jdk.javaapi.CollectionConverters;

/**
 * One run of a broker and its controller. It is put together as {@link KafkaRaftServer} does it,
 * but knows its clients' sockets, and a fatal fault ends this node and not the JVM.
 */
final class KafkaNode {
  /** With no other broker to hand over to, a controlled shutdown is not worth a long wait. */
  private static final Duration SHUTDOWN_TIMEOUT = Duration.ofSeconds(3);

  /** Kafka's hooks for halting and for checking a client do not say which node calls. */
  private static final Set<KafkaNode> LIVE = ConcurrentHashMap.newKeySet();

  static {
    Exit.Procedure failAll = (status, message) -> LIVE.forEach(KafkaNode::fail);
    Exit.setHaltProcedure(failAll);
    Exit.setExitProcedure(failAll);
  }

  private final Predicate<TcpConnection> admits;
  private final BrokerServer broker;
  private final ControllerServer controller;
  private volatile boolean failed;
  private @Nullable Thread starter;

  KafkaNode(KafkaConfig config, Predicate<TcpConnection> admits) {
    this.admits = admits;
    var stored =
        KafkaRaftServer$.MODULE$.initializeLogDirs(
            config, LoggerFactory.getLogger(KafkaRaftServer.class), "");
    var shared =
        new SharedServer(
            config,
            stored._1(),
            Time.SYSTEM,
            Server$.MODULE$.initializeMetrics(
                config, Time.SYSTEM, stored._1().clusterId().orElseThrow()),
            CompletableFuture.completedFuture(
                QuorumConfig.parseVoterConnections(config.quorumConfig().voters())),
            List.of(),
            this::faultHandler,
            (listener, address, backlog, buffer) -> HeldPort.listen(address, backlog, buffer));
    broker = new BrokerServer(shared);
    controller = new ControllerServer(shared, KafkaRaftServer.configSchema(), stored._2());
  }

  /** Whether to serve the client whose request this network thread has just read. */
  static boolean admitsCaller(InetAddress client) {
    return LIVE.stream().anyMatch(node -> node.admits(client));
  }

  /** Call {@link #stop} even if this throws. */
  void start() {
    LIVE.add(this);
    setStarter(Thread.currentThread());
    try {
      controller.startup();
      broker.startup();
    } finally {
      setStarter(null);
      if (failed) {
        Thread.interrupted();
      }
    }
  }

  boolean hasFailed() {
    return failed;
  }

  void stop() {
    try {
      broker.shutdown(failed ? Duration.ZERO : SHUTDOWN_TIMEOUT);
      controller.shutdown();
    } finally {
      LIVE.remove(this);
    }
  }

  /**
   * Kafka names a client by its address alone, without the port. The client's socket holds that
   * same address object, so comparing by identity finds the socket.
   */
  @SuppressWarnings("ReferenceEquality")
  private boolean admits(InetAddress client) {
    List<KafkaChannel> channels =
        processors()
            .filter(processor -> processor.thread().equals(Thread.currentThread()))
            .flatMap(processor -> processor.selector().channels().stream())
            .filter(channel -> channel.socketAddress() == client)
            .toList();
    return channels.size() == 1 && admits.test(connectionOf(channels.get(0)));
  }

  private Stream<Processor> processors() {
    return Stream.of(controller.socketServer(), broker.socketServer())
        .filter(Objects::nonNull)
        .flatMap(server -> server.dataPlaneAcceptors().values().stream())
        .flatMap(acceptor -> CollectionConverters.asJava(acceptor.processors()).stream());
  }

  private static TcpConnection connectionOf(KafkaChannel channel) {
    var socket = ((SocketChannel) channel.selectionKey().channel()).socket();
    return new TcpConnection(
        new InetSocketAddress(socket.getInetAddress(), socket.getPort()),
        new InetSocketAddress(socket.getLocalAddress(), socket.getLocalPort()));
  }

  private FaultHandler faultHandler(String name, boolean fatal, Runnable action) {
    return new LoggingFaultHandler(
        name,
        () -> {
          if (fatal) {
            fail();
          }
          action.run();
        });
  }

  /** Interrupts a start in progress, which would otherwise wait for ever for the failed part. */
  private synchronized void fail() {
    if (!failed) {
      failed = true;
      if (starter != null) {
        starter.interrupt();
      }
    }
  }

  private synchronized void setStarter(@Nullable Thread thread) {
    starter = thread;
  }
}
