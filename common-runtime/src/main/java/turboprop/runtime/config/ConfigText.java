package turboprop.runtime.config;

import com.google.common.io.CharStreams;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import org.yaml.snakeyaml.reader.UnicodeReader;

/** Some YAML, and the name by which messages refer to it. */
public record ConfigText(String source, String yaml) {
  public static ConfigText read(Path file) {
    try (InputStream bytes = Files.newInputStream(file)) {
      return read(file.toString(), bytes);
    } catch (IOException e) {
      throw unreadable(file.toString(), e);
    }
  }

  /** UTF-8, or UTF-16 with a byte order mark, as PowerShell redirects output. */
  public static ConfigText read(String source, InputStream bytes) {
    try {
      return new ConfigText(source, CharStreams.toString(new UnicodeReader(bytes)));
    } catch (IOException e) {
      throw unreadable(source, e);
    }
  }

  /** Leaves out the text, which may be private. */
  @Override
  public String toString() {
    return source;
  }

  private static ConfigException unreadable(String source, IOException failure) {
    return new ConfigException(
        source, "cannot be read: " + Configuration.whyUnreadable(failure, "UTF-8 text"));
  }
}
