package turboprop.gateway.runners.process;

import java.io.Closeable;
import java.io.IOException;
import java.lang.ProcessBuilder.Redirect;
import java.net.StandardProtocolFamily;
import java.net.UnixDomainSocketAddress;
import java.nio.ByteBuffer;
import java.nio.channels.SocketChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.jboss.logging.Logger;
import org.jspecify.annotations.Nullable;
import turboprop.gateway.runners.process.files.LocalFolders;
import turboprop.gateway.runners.process.files.WorkDir;
import turboprop.gateway.runners.process.python.Interpreter;

/** Keeps a Python running that has imported flytekit, and starts a new one when it has ended. */
final class ForkServer implements AutoCloseable {
  private static final Logger LOG = Logger.getLogger(ForkServer.class);
  private static final String SOCKET = "socket";

  /** A server that keeps ending at once must not keep a core busy. */
  private static final Duration LEAST_TIME_BETWEEN_STARTS = Duration.ofSeconds(5);

  private record Server(Process process, Path home, long startedNanos) {
    Path socket() {
      return home.resolve(SOCKET);
    }

    /** A server whose packages have changed deletes its folder, and may be replaced at once. */
    boolean isTooYoungToReplace() {
      return System.nanoTime() - startedNanos < LEAST_TIME_BETWEEN_STARTS.toNanos()
          && Files.exists(home);
    }
  }

  private final Interpreter python;
  private final WorkDir workDir;
  private final Duration timeout;
  private @Nullable Server server;
  private boolean closed;

  ForkServer(Interpreter python, WorkDir workDir, Duration timeout) {
    this.timeout = timeout;
    this.python = python;
    this.workDir = workDir;
  }

  void startUnlessRunning() throws IOException {
    current();
  }

  /**
   * Blocks until the attempt is claimed, or the server has ended without claiming it. A server that
   * takes too long is ended.
   */
  void offer(byte[] request) throws IOException {
    Server serving = current();
    SocketChannel channel = SocketChannel.open(StandardProtocolFamily.UNIX);
    CompletableFuture<Boolean> answered = endUnlessDone(serving.process(), channel);
    try (channel) {
      channel.connect(UnixDomainSocketAddress.of(serving.socket()));
      ByteBuffer unsent = ByteBuffer.wrap(request);
      while (unsent.hasRemaining()) {
        channel.write(unsent);
      }
      channel.shutdownOutput();
      channel.read(ByteBuffer.allocate(1));
    } finally {
      answered.complete(true);
    }
  }

  @SuppressWarnings("FutureReturnValueIgnored") // Nothing in it fails.
  private CompletableFuture<Boolean> endUnlessDone(Process process, Closeable waitedOn) {
    var done = new CompletableFuture<Boolean>();
    done.completeOnTimeout(false, timeout.toMillis(), TimeUnit.MILLISECONDS)
        .thenAccept(
            inTime -> {
              if (!inTime) {
                LOG.warn("The fork server does not answer and is ended, so a task starts cold");
                try (waitedOn) {
                  process.toHandle().destroyForcibly();
                } catch (IOException e) {
                  LOG.debug("Cannot hang up on the fork server", e);
                }
              }
            });
    return done;
  }

  /** Tasks that the server has started go on. */
  @Override
  public synchronized void close() {
    closed = true;
    if (server != null) {
      server.process().toHandle().destroyForcibly();
      LocalFolders.delete(server.home());
    }
  }

  private synchronized Server current() throws IOException {
    if (closed) {
      throw new IOException("the server is closed");
    }
    // A cleaner of old temporary files may have taken the socket of a server that is alive.
    if (server != null && !server.isTooYoungToReplace() && !isServing(server)) {
      server.process().destroyForcibly();
      LocalFolders.delete(server.home());
      server = null;
    }
    if (server == null) {
      server = start();
    }
    return server;
  }

  private static boolean isServing(Server server) {
    return server.process().isAlive() && Files.exists(server.socket());
  }

  private Server start() throws IOException {
    Path home = Files.createTempDirectory(LocalFolders.systemTmp(), "tp-fork-");
    ProcessBuilder command =
        python
            .command("-m", "turboprop_forkserver", SOCKET)
            .directory(home.toFile())
            .redirectError(Redirect.to(workDir.forkServerLog().toFile()));
    try {
      command.environment().put("TMPDIR", home.toString());
      // With this variable, flytekit sets up its logging as it does in a task.
      command.environment().put("FLYTE_INTERNAL_EXECUTION_ID", "none");
      Process process = command.start();
      CompletableFuture<Boolean> listening = endUnlessDone(process, () -> {});
      process.getInputStream().readAllBytes();
      listening.complete(true);
      return new Server(process, home, System.nanoTime());
    } catch (IOException | IllegalArgumentException e) {
      LocalFolders.delete(home);
      throw new IOException(e.getMessage(), e);
    }
  }
}
