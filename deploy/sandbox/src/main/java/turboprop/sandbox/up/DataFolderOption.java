package turboprop.sandbox.up;

import java.nio.file.Path;
import picocli.CommandLine.Option;

final class DataFolderOption {
  @Option(
      names = "--data-dir",
      paramLabel = "DIR",
      description = "Where all data and logs are kept. Default: ~/.turboprop")
  private Path path = Path.of(System.getProperty("user.home"), ".turboprop");

  Path path() {
    return path.toAbsolutePath().normalize();
  }
}
