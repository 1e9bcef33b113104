package turboprop.sandbox.up;

import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import turboprop.embedded.EmbeddedKafka;
import turboprop.embedded.EmbeddedPostgres;
import turboprop.runtime.config.Section;

/** The embedded servers that the services stand on. They start side by side. */
final class Servers implements AutoCloseable {
  /** A server that runs, and the keys under {@code turboprop:} that lead to it. */
  private record Running(Map<String, String> settings, Runnable stop) {
    static final Running ELSEWHERE = new Running(Map.of(), () -> {});
  }

  private final List<CompletableFuture<Running>> servers;

  private Servers(List<CompletableFuture<Running>> servers) {
    this.servers = servers;
  }

  /** Begins to start each server for which the user's {@code turboprop:} section has no address. */
  static Servers start(Path folder, Section own) {
    boolean hasKafka = own.has("kafka.bootstrapServers");
    boolean hasPostgres = own.has("database.host");
    return new Servers(
        List.of(
            CompletableFuture.supplyAsync(
                () -> hasKafka ? Running.ELSEWHERE : kafka(folder), Servers::onNewThread),
            CompletableFuture.supplyAsync(
                () -> hasPostgres ? Running.ELSEWHERE : postgres(folder), Servers::onNewThread)));
  }

  /** Waits until they are up, and returns the keys under {@code turboprop:} that lead to them. */
  Map<String, String> awaitSettings() {
    Map<String, String> settings = new TreeMap<>();
    try {
      servers.forEach(server -> settings.putAll(server.join().settings()));
    } catch (CompletionException e) {
      throw e.getCause() instanceof RuntimeException cause ? cause : e;
    }
    return settings;
  }

  /** Stops those that started, each as soon as it has. */
  @Override
  public void close() {
    CompletableFuture<?>[] stops =
        servers.stream()
            .map(server -> server.exceptionally(neverStarted -> Running.ELSEWHERE))
            .map(server -> server.thenAcceptAsync(up -> up.stop().run(), Servers::onNewThread))
            .toArray(CompletableFuture[]::new);
    CompletableFuture.allOf(stops).join();
  }

  private static Running kafka(Path folder) {
    var kafka = EmbeddedKafka.start(folder.resolve("kafka"));
    return new Running(Map.of("kafka.bootstrapServers", kafka.bootstrapServers()), kafka::close);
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
        postgres::close);
  }

  /** Unlike a pool's thread, a new one inherits the application's class loader. */
  private static void onNewThread(Runnable work) {
    new Thread(work, "embedded-server").start();
  }
}
