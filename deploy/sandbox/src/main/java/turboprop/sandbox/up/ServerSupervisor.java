package turboprop.sandbox.up;

import com.google.common.util.concurrent.Uninterruptibles;
import java.time.Duration;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CountDownLatch;
import java.util.function.Consumer;
import turboprop.embedded.EmbeddedKafka;
import turboprop.embedded.EmbeddedServer;

/**
 * Suspends the embedded servers when the disk is full, and restarts them when it has room or when
 * they fail. It runs on its own thread. The services need no help: they wait for a server that is
 * down.
 */
final class ServerSupervisor implements AutoCloseable {
  private static final int CHECK_MILLIS = 100;

  /** The wait after a failed check or restart. */
  private static final int RETRY_MILLIS = 2_000;

  private final DiskState state;
  private final DataDisk disk;
  private final Map<String, EmbeddedServer> servers;
  private final Consumer<String> say;
  private final Set<String> said = new HashSet<>();
  private final CountDownLatch closing = new CountDownLatch(1);
  private final Thread thread = new Thread(this::run, "supervisor");
  private long lastFreeBytes;

  /** Kafka does not notice when a write to a mapped index finds no room, so it must start anew. */
  private boolean ranOut;

  private ServerSupervisor(
      DiskState state, Map<String, EmbeddedServer> servers, Consumer<String> say) {
    this.state = state;
    this.disk = state.disk();
    this.servers = servers;
    this.say = say;
  }

  /** Nothing else may use the servers, which are given by name, until the supervisor is closed. */
  static ServerSupervisor start(
      DiskState state, Map<String, EmbeddedServer> servers, Consumer<String> say) {
    var supervisor = new ServerSupervisor(state, servers, say);
    supervisor.thread.start();
    return supervisor;
  }

  @Override
  public void close() {
    closing.countDown();
    Uninterruptibles.joinUninterruptibly(thread);
  }

  private void run() {
    int pause = 0;
    while (!Uninterruptibles.awaitUninterruptibly(closing, Duration.ofMillis(pause))) {
      try {
        pause = check() ? CHECK_MILLIS : RETRY_MILLIS;
      } catch (RuntimeException | InternalError e) {
        if (!state.isFull() || disk.freeBytes() >= disk.limits().clear()) {
          sayOnce(e.getMessage() + ". Trying again");
        }
        pause = RETRY_MILLIS;
      }
    }
  }

  /** Checks the disk and the servers once. Returns false if a write to the disk failed. */
  private boolean check() {
    long freeBytes = disk.freeBytes();
    boolean stuck = !allRun() && (freeBytes < DiskLimits.RESUME || !disk.takesWrites());
    if (freeBytes < disk.limits().full() || stuck) {
      state.becomeFull();
    }
    boolean steady = Math.abs(lastFreeBytes - freeBytes) < DiskLimits.STEADY;
    lastFreeBytes = freeBytes;
    ranOut |= freeBytes < DiskLimits.STEADY;
    if ((freeBytes < DiskLimits.SUSPEND || stuck) && disk.hasReserve()) {
      // Whatever is filling the disk would take the reserve too, so wait until it has stopped.
      if (!steady) {
        return true;
      }
      disk.releaseReserve();
    }
    boolean stopKafka = ranOut || disk.freeBytes() < DiskLimits.SUSPEND;
    ranOut = false;
    servers.forEach((name, server) -> suspendIfNeeded(name, server, stopKafka));
    if (!allRun()) {
      // Space from a reserve that was released in this check does not count yet.
      return freeBytes < DiskLimits.RESUME || resumeIfPossible();
    }
    said.clear();
    return reserveIfPossible();
  }

  private boolean allRun() {
    return servers.values().stream().allMatch(EmbeddedServer::isRunning);
  }

  /** PostgreSQL runs for as long as it can, because reading and deleting need only it. */
  private void suspendIfNeeded(String name, EmbeddedServer server, boolean stopKafka) {
    if (!server.isRunning()) {
      if (!state.isFull()) {
        sayOnce(name + " has stopped. Starting it again");
      }
      server.suspend();
    } else if (stopKafka && server instanceof EmbeddedKafka) {
      state.becomeFull();
      server.suspend();
    }
  }

  private boolean resumeIfPossible() {
    if (disk.freeBytes() < DiskLimits.RESUME) {
      return true;
    }
    if (!disk.takesWrites()) {
      return false;
    }
    for (EmbeddedServer server : servers.values()) {
      if (!server.isRunning()) {
        server.suspend();
        server.resume();
      }
    }
    return true;
  }

  private boolean reserveIfPossible() {
    if (state.isFull() && disk.freeBytes() >= disk.limits().clear()) {
      if (!disk.setReserveAside(DiskLimits.SLACK)) {
        return false;
      }
      state.becomeClear();
    }
    return disk.freeBytes() < disk.limits().clear() || disk.hasReserve() || disk.setReserveAside(0);
  }

  private void sayOnce(String line) {
    if (said.size() < 2 * servers.size() && said.add(line)) {
      say.accept(line);
    }
  }
}
