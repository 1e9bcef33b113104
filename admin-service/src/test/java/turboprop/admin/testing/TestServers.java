package turboprop.admin.testing;

import io.quarkus.test.common.QuarkusTestResourceLifecycleManager;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.Comparator;
import java.util.Deque;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import turboprop.embedded.EmbeddedKafka;
import turboprop.embedded.EmbeddedPostgres;
import turboprop.embedded.Loopback;

/** One Kafka, one PostgreSQL and one blob store for every Quarkus test of this module. */
public final class TestServers implements QuarkusTestResourceLifecycleManager {
  private final Deque<Runnable> undo = new ArrayDeque<>();

  @Override
  public Map<String, String> start() {
    Path folder = temporaryFolder();
    undo.push(() -> delete(folder));
    var starting =
        CompletableFuture.supplyAsync(() -> EmbeddedPostgres.start(folder.resolve("postgres")));
    var kafka = EmbeddedKafka.start(folder.resolve("kafka"));
    undo.push(kafka::close);
    var postgres = starting.join();
    undo.push(postgres::close);

    String port = Integer.toString(Loopback.freePort());
    Map<String, String> settings = new HashMap<>();
    settings.put("turboprop.config", "src/test/resources/admin.yaml");
    settings.put("turboprop.http.port", port);
    settings.put("turboprop.kafka.bootstrapServers", kafka.bootstrapServers());
    settings.put("turboprop.database.port", Integer.toString(postgres.port()));
    settings.put("turboprop.database.name", postgres.database());
    settings.put("turboprop.database.user", postgres.user());
    settings.put("turboprop.database.password", postgres.password());
    settings.put("turboprop.storage.path", folder.resolve("blobs").toString());
    settings.forEach(System::setProperty);
    undo.push(() -> settings.keySet().forEach(System::clearProperty));
    return Map.of("quarkus.http.test-port", port);
  }

  @Override
  public void stop() {
    while (!undo.isEmpty()) {
      undo.pop().run();
    }
  }

  private static Path temporaryFolder() {
    try {
      return Files.createTempDirectory("turboprop-admin");
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private static void delete(Path folder) {
    try (var paths = Files.walk(folder)) {
      for (Path path : paths.sorted(Comparator.reverseOrder()).toList()) {
        Files.delete(path);
      }
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
