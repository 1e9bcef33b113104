package turboprop.sandbox.up;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.function.Consumer;
import java.util.function.Supplier;
import turboprop.embedded.EmbeddedKafka;
import turboprop.embedded.EmbeddedPostgres;
import turboprop.embedded.EmbeddedServer;
import turboprop.embedded.StartFailure;
import turboprop.runtime.config.Section;
import turboprop.sandbox.Refusal;

/** The embedded servers that the services stand on. They start side by side. */
final class Servers implements AutoCloseable {
  private static final int RETRY_MILLIS = 2_000;

  /** A server that runs, and the keys under {@code turboprop:} that lead to it. */
  private record Running(Map<String, String> settings, EmbeddedServer server) {
    void stop() {
      server.close();
    }
  }

  private final Map<String, CompletableFuture<Running>> servers = new LinkedHashMap<>();
  private final DiskState state;
  private final Shutdown shutdown;
  private final Consumer<String> say;
  private Optional<Supervisor> supervisor = Optional.empty();

  private Servers(DiskState state, Shutdown shutdown, Consumer<String> say) {
    this.state = state;
    this.shutdown = shutdown;
    this.say = say;
  }

  /** Begins to start each server for which the user's {@code turboprop:} section has no address. */
  static Servers start(
      DiskState state, Section own, Access access, Shutdown shutdown, Consumer<String> say) {
    Path folder = state.disk().folder();
    var all = new Servers(state, shutdown, say);
    if (!own.has("database.host")) {
      boolean isNew = !Files.exists(folder.resolve("postgres/data"));
      all.begin("PostgreSQL", isNew ? Marks.FIRST_START : Marks.RESUME, () -> postgres(folder));
    }
    if (!own.has("kafka.bootstrapServers")) {
      all.begin("Kafka", Marks.RESUME, () -> kafka(folder, access));
    }
    return all;
  }

  /**
   * Waits until they are up, and returns the keys under {@code turboprop:} that lead to them. From
   * then on they are supervised.
   */
  Map<String, String> awaitSettings() {
    Map<String, String> settings = new TreeMap<>();
    Map<String, EmbeddedServer> running = new LinkedHashMap<>();
    try {
      servers.forEach(
          (name, server) -> {
            settings.putAll(server.join().settings());
            running.put(name, server.join().server());
          });
    } catch (CompletionException e) {
      throw e.getCause() instanceof RuntimeException cause ? cause : e;
    }
    supervisor = Optional.of(Supervisor.start(state, running, say));
    return settings;
  }

  /** Stops those that started, each as soon as it has. */
  @Override
  public void close() {
    supervisor.ifPresent(Supervisor::close);
    CompletableFuture<?>[] stops =
        servers.values().stream()
            .map(server -> server.thenApply(Optional::of).exceptionally(failed -> Optional.empty()))
            .map(
                server ->
                    server.thenAcceptAsync(up -> up.ifPresent(Running::stop), Servers::onNewThread))
            .toArray(CompletableFuture[]::new);
    CompletableFuture.allOf(stops).join();
  }

  private void begin(String name, long bytes, Supplier<Running> start) {
    servers.put(
        name, CompletableFuture.supplyAsync(() -> withRoom(bytes, start), Servers::onNewThread));
  }

  /** Waits for room first, and again if the disk fills up during the start. */
  private Running withRoom(long bytes, Supplier<Running> start) {
    Disk disk = state.disk();
    while (!shutdown.isRequested()) {
      if (disk.room() < Math.max(bytes, disk.marks().full())) {
        state.becomeFull();
      }
      if (disk.room() < bytes) {
        disk.releaseReserve();
      }
      state.awaitRoom(bytes, shutdown);
      try {
        if (!shutdown.isRequested()) {
          return start.get();
        }
      } catch (StartFailure e) {
        if (disk.room() >= bytes && disk.takesWrites()) {
          throw e;
        }
        state.becomeFull();
        disk.releaseReserve();
        shutdown.pause(RETRY_MILLIS);
      }
    }
    throw new Refusal("Stopped before there was room in " + disk.folder());
  }

  private static Running kafka(Path folder, Access access) {
    var kafka = EmbeddedKafka.start(folder.resolve("kafka"), access::admitsToKafka);
    return new Running(Map.of("kafka.bootstrapServers", kafka.bootstrapServers()), kafka);
  }

  private static Running postgres(Path folder) {
    var postgres = EmbeddedPostgres.start(folder.resolve("postgres"));
    return new Running(
        Map.of(
            "database.host", postgres.host(),
            "database.port", Integer.toString(postgres.port()),
            "database.name", postgres.database(),
            "database.user", postgres.user(),
            "database.password", postgres.password()),
        postgres);
  }

  /** Unlike a pool's thread, a new one inherits the application's class loader. */
  private static void onNewThread(Runnable work) {
    new Thread(work, "embedded-server").start();
  }
}
