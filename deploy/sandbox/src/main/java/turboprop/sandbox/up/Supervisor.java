package turboprop.sandbox.up;

import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import turboprop.embedded.EmbeddedKafka;
import turboprop.embedded.EmbeddedServer;

/**
 * Sees the embedded servers through a full disk, on a thread of its own. The services wait for a
 * server that is away and lose nothing by it, so it is enough to bring the servers back.
 */
final class Supervisor implements AutoCloseable {
  private static final int LOOK_MILLIS = 100;

  /** The wait after something that failed, or that is dear to try. */
  private static final int RETRY_MILLIS = 2_000;

  private final DiskState state;
  private final Disk disk;
  private final Map<String, EmbeddedServer> servers;
  private final Consumer<String> say;
  private final Set<String> said = new HashSet<>();
  private final CountDownLatch closing = new CountDownLatch(1);
  private final Thread thread = new Thread(this::run, "supervisor");
  private long lastRoom;

  /** Kafka does not notice when a write to a mapped index finds no room, so it must start anew. */
  private boolean ranOut;

  private Supervisor(DiskState state, Map<String, EmbeddedServer> servers, Consumer<String> say) {
    this.state = state;
    this.disk = state.disk();
    this.servers = servers;
    this.say = say;
  }

  /** The servers, which are given by name, are this one's alone until it is closed. */
  static Supervisor start(
      DiskState state, Map<String, EmbeddedServer> servers, Consumer<String> say) {
    var supervisor = new Supervisor(state, servers, say);
    supervisor.thread.start();
    return supervisor;
  }

  @Override
  public void close() {
    closing.countDown();
    try {
      thread.join();
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
  }

  private void run() {
    try {
      int pause = 0;
      while (!closing.await(pause, TimeUnit.MILLISECONDS)) {
        try {
          pause = look() ? LOOK_MILLIS : RETRY_MILLIS;
        } catch (RuntimeException | InternalError e) {
          if (!state.isFull() || disk.room() >= disk.marks().clear()) {
            sayOnce(e.getMessage() + ". Trying again");
          }
          pause = RETRY_MILLIS;
        }
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
  }

  /** False if it tried to write and could not. */
  private boolean look() {
    long room = disk.room();
    boolean stuck = !allRun() && (room < Marks.RESUME || !disk.takesWrites());
    if (room < disk.marks().full() || stuck) {
      state.becomeFull();
    }
    boolean steady = Math.abs(lastRoom - room) < Marks.STEADY;
    lastRoom = room;
    ranOut |= room < Marks.STEADY;
    if ((room < Marks.SUSPEND || stuck) && disk.hasReserve()) {
      // Whatever is filling the disk would take the reserve too, so it gets to fail first.
      if (!steady) {
        return true;
      }
      disk.releaseReserve();
    }
    boolean stopKafka = ranOut || disk.room() < Marks.SUSPEND;
    ranOut = false;
    servers.forEach((name, server) -> suspendIfNeeded(name, server, stopKafka));
    if (!allRun()) {
      // The reserve that has just gone is no room to count on yet.
      return room < Marks.RESUME || resumeIfPossible();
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
    if (disk.room() < Marks.RESUME) {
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
    if (state.isFull() && disk.room() >= disk.marks().clear()) {
      if (!disk.setReserveAside(Marks.SLACK)) {
        return false;
      }
      state.becomeClear();
    }
    return disk.room() < disk.marks().clear() || disk.hasReserve() || disk.setReserveAside(0);
  }

  private void sayOnce(String line) {
    if (said.size() < 2 * servers.size() && said.add(line)) {
      say.accept(line);
    }
  }
}
