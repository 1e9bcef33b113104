package turboprop.runtime.blob;

import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.List;

/** Copies a raw container's data between its pod and a store. Every method blocks. */
public interface PodTransfer {
  /** Throws {@link java.nio.file.NoSuchFileException} if there is no such object. */
  InputStream open(String uri) throws IOException;

  void write(String uri, byte[] content) throws IOException;

  void upload(Path file, String uri) throws IOException;

  /** The objects at any depth under a prefix, by their paths from there. */
  List<String> list(String prefix) throws IOException;

  default void download(String uri, Path file) throws IOException {
    Files.createDirectories(file.getParent());
    try (InputStream content = open(uri)) {
      Files.copy(content, file, StandardCopyOption.REPLACE_EXISTING);
    }
  }
}
