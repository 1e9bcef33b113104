package turboprop.runtime.blob.folder;

import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.List;
import java.util.stream.Stream;
import turboprop.runtime.blob.PodTransfer;

/** For a store that is a folder, mounted in the pod at the same path as in the services. */
public final class FolderPodTransfer implements PodTransfer {
  @Override
  public InputStream open(String uri) throws IOException {
    return Files.newInputStream(path(uri));
  }

  @Override
  public void write(String uri, byte[] content) throws IOException {
    Files.write(withParent(uri), content);
  }

  @Override
  public void upload(Path file, String uri) throws IOException {
    Files.copy(file, withParent(uri), StandardCopyOption.REPLACE_EXISTING);
  }

  @Override
  public List<String> list(String prefix) throws IOException {
    return filesUnder(path(prefix));
  }

  public static List<String> filesUnder(Path folder) throws IOException {
    try (Stream<Path> all = Files.walk(folder)) {
      return all.filter(Files::isRegularFile)
          .map(file -> folder.relativize(file).toString())
          .sorted()
          .toList();
    }
  }

  private static Path withParent(String uri) throws IOException {
    Files.createDirectories(path(uri).getParent());
    return path(uri);
  }

  private static Path path(String uri) {
    return Path.of(uri.replaceFirst("^file://", ""));
  }
}
