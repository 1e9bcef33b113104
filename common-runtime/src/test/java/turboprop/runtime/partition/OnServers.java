package turboprop.runtime.partition;

import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.api.io.TempDir;
import turboprop.embedded.EmbeddedKafka;
import turboprop.embedded.EmbeddedPostgres;

/** Gives each test a fresh {@link Rig}. */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
abstract class OnServers {
  private EmbeddedKafka kafka;
  private EmbeddedPostgres postgres;
  Rig rig;

  @BeforeAll
  void startServers(@TempDir Path folder) {
    kafka = EmbeddedKafka.start(folder.resolve("kafka"));
    postgres = EmbeddedPostgres.start(folder.resolve("postgres"));
  }

  @AfterAll
  void stopServers() {
    kafka.close();
    postgres.close();
  }

  @BeforeEach
  void setUp(@TempDir Path blobs) throws Exception {
    rig = new Rig(kafka, postgres, blobs);
  }

  @AfterEach
  void tearDown() throws Exception {
    rig.close();
  }

  static List<String> distinct(List<String> said) {
    return said.stream().distinct().toList();
  }
}
