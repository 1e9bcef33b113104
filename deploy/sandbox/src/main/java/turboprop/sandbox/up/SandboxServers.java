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
import turboprop.cli.CommandException;
import turboprop.embedded.EmbeddedKafka;
import turboprop.embedded.EmbeddedPostgres;
import turboprop.embedded.EmbeddedServer;
import turboprop.embedded.StartFailure;
import turboprop.runtime.config.Section;

/** Starts and stops the sandbox's Kafka and PostgreSQL, both at the same time. */
final class SandboxServers implements AutoCloseable {
  private static final int RETRY_MILLIS = 2_000;

  /** A server that runs, and the keys under {@code turboprop:} that hold its address. */
  private record StartedServer(Map<String, String> settings, EmbeddedServer server) {}

  private final Map<String, CompletableFuture<StartedServer>> servers = new LinkedHashMap<>();
  private final DiskState state;
  private final ShutdownHook shutdown;
  private final Consumer<String> say;
  private Optional<ServerSupervisor> supervisor = Optional.empty();

  private SandboxServers(DiskState state, ShutdownHook shutdown, Consumer<String> say) {
    this.state = state;
    this.shutdown = shutdown;
    this.say = say;
  }

  /** Begins to start each server for which the user's {@code turboprop:} section has no address. */
  static SandboxServers start(
      DiskState state,
      Section own,
      LocalUserCheck access,
      ShutdownHook shutdown,
      Consumer<String> say) {
    Path folder = state.disk().folder();
    var all = new SandboxServers(state, shutdown, say);
    if (!own.has("database.host")) {
      boolean isNew = !Files.exists(folder.resolve("postgres/data"));
      all.begin(
          "PostgreSQL", isNew ? DiskLimits.FIRST_START : DiskLimits.RESUME, () -> postgres(folder));
    }
    if (!own.has("kafka.bootstrapServers")) {
      all.begin("Kafka", DiskLimits.RESUME, () -> kafka(folder, access));
    }
    return all;
  }

  /**
   * Waits until they are up, and returns the keys under {@code turboprop:} that hold their
   * addresses. From then on they are supervised.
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
    supervisor = Optional.of(ServerSupervisor.start(state, running, say));
    return settings;
  }

  /** Stops each server once its start has finished. One that failed to start is skipped. */
  @Override
  public void close() {
    supervisor.ifPresent(ServerSupervisor::close);
    CompletableFuture<?>[] stops =
        servers.values().stream()
            .map(server -> server.thenApply(Optional::of).exceptionally(failed -> Optional.empty()))
            .map(
                server ->
                    server.thenAcceptAsync(
                        up -> up.ifPresent(it -> it.server().close()), SandboxServers::onNewThread))
            .toArray(CompletableFuture[]::new);
    CompletableFuture.allOf(stops).join();
  }

  private void begin(String name, long bytes, Supplier<StartedServer> start) {
    servers.put(
        name,
        CompletableFuture.supplyAsync(() -> withRoom(bytes, start), SandboxServers::onNewThread));
  }

  /** Waits for room first, and again if the disk fills up during the start. */
  private StartedServer withRoom(long bytes, Supplier<StartedServer> start) {
    DataDisk disk = state.disk();
    while (!shutdown.isRequested()) {
      if (disk.freeBytes() < Math.max(bytes, disk.limits().full())) {
        state.becomeFull();
      }
      if (disk.freeBytes() < bytes) {
        disk.releaseReserve();
      }
      state.awaitRoom(bytes, shutdown);
      try {
        if (!shutdown.isRequested()) {
          return start.get();
        }
      } catch (StartFailure e) {
        if (disk.freeBytes() >= bytes && disk.takesWrites()) {
          throw e;
        }
        state.becomeFull();
        disk.releaseReserve();
        shutdown.pause(RETRY_MILLIS);
      }
    }
    throw new CommandException("Stopped before there was room in " + disk.folder());
  }

  private static StartedServer kafka(Path folder, LocalUserCheck access) {
    var kafka = EmbeddedKafka.start(folder.resolve("kafka"), access::admitsToKafka);
    return new StartedServer(Map.of("kafka.bootstrapServers", kafka.bootstrapServers()), kafka);
  }

  private static StartedServer postgres(Path folder) {
    var postgres = EmbeddedPostgres.start(folder.resolve("postgres"));
    return new StartedServer(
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
