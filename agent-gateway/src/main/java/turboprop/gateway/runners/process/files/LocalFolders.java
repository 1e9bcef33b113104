package turboprop.gateway.runners.process.files;

import java.io.IOException;
import java.nio.file.DirectoryIteratorException;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermission;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.Set;
import org.jboss.logging.Logger;

/** Creates and deletes the folders that tasks work in. */
public final class LocalFolders {
  private static final Logger LOG = Logger.getLogger(LocalFolders.class);
  private static final Set<PosixFilePermission> OWNER_ONLY =
      PosixFilePermissions.fromString("rwx------");

  private LocalFolders() {}

  public static Path systemTmp() {
    return Path.of(System.getProperty("java.io.tmpdir"));
  }

  public static void createPrivate(Path folder) throws IOException {
    Files.createDirectories(folder, PosixFilePermissions.asFileAttribute(OWNER_ONLY));
  }

  /** Follows no link, and also deletes folders that a task made read-only. Only logs a failure. */
  public static void delete(Path root) {
    Deque<Path> toVisit = new ArrayDeque<>(Set.of(root));
    Deque<Path> emptied = new ArrayDeque<>();
    try {
      while (!toVisit.isEmpty()) {
        Path path = toVisit.pop();
        if (Files.isDirectory(path, LinkOption.NOFOLLOW_LINKS)) {
          Files.setPosixFilePermissions(path, OWNER_ONLY);
          emptied.push(path);
          try (DirectoryStream<Path> children = Files.newDirectoryStream(path)) {
            children.forEach(toVisit::push);
          }
        } else {
          Files.deleteIfExists(path);
        }
      }
      for (Path folder : emptied) {
        Files.deleteIfExists(folder);
      }
    } catch (IOException | DirectoryIteratorException e) {
      LOG.warnf("Cannot delete %s: %s", root, e);
    }
  }
}
