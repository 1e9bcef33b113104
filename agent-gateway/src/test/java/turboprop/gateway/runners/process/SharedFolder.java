package turboprop.gateway.runners.process;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.extension.AnnotatedElementContext;
import org.junit.jupiter.api.extension.ExtensionContext;
import org.junit.jupiter.api.io.TempDirFactory;

/** A folder through which a task and its test can talk, which they cannot through /tmp. */
final class SharedFolder implements TempDirFactory {
  @Override
  public Path createTempDirectory(AnnotatedElementContext element, ExtensionContext context)
      throws IOException {
    Path parent = Path.of(System.getProperty("user.home"), ".cache", "turboprop-tests");
    return Files.createTempDirectory(Files.createDirectories(parent), "gateway");
  }
}
