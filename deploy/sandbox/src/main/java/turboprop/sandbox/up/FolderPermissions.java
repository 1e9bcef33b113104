package turboprop.sandbox.up;

import static java.nio.file.LinkOption.NOFOLLOW_LINKS;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermission;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;

/** Closes a data folder to other users. */
final class FolderPermissions {
  private static final Set<PosixFilePermission> OWNER =
      PosixFilePermissions.fromString("rwx------");
  private static final List<String> FOLDERS = List.of("blobs", "tasks", "kafka", "postgres");
  private static final String LOG = "turboprop.log";
  private static final int STICKY = 0x200;

  private FolderPermissions() {}

  /**
   * Returns false if the folder is shared, as {@code /tmp} or {@code /opt} is, or belongs to
   * another user. Such a folder keeps its mode, and only the sandbox's own entries in it are
   * closed.
   *
   * @param own a file in it that this process has made or may write
   */
  static boolean close(Path folder, Path own) throws IOException {
    if (isClosed(folder)) {
      return true;
    }
    if (!isShared(folder) && Files.getOwner(folder).equals(Files.getOwner(own)) && shut(folder)) {
      return true;
    }
    for (String name : FOLDERS) {
      shut(Files.createDirectories(folder.resolve(name)));
    }
    if (!Files.exists(folder.resolve(LOG))) {
      Files.createFile(folder.resolve(LOG));
    }
    try (var logs = Files.newDirectoryStream(folder, LOG + "*")) {
      logs.forEach(FolderPermissions::shut);
    }
    return false;
  }

  private static boolean isShared(Path folder) throws IOException {
    try (Stream<Path> entries = Files.list(folder)) {
      return ((int) Files.getAttribute(folder, "unix:mode") & STICKY) != 0
          || entries
              .filter(entry -> Files.isDirectory(entry, NOFOLLOW_LINKS))
              .map(entry -> entry.getFileName().toString())
              .anyMatch(name -> !FOLDERS.contains(name) && !name.equals("lost+found"));
    }
  }

  private static boolean isClosed(Path path) throws IOException {
    return OWNER.containsAll(Files.getPosixFilePermissions(path));
  }

  /** Some file systems refuse a mode, and some take it and keep their own. */
  private static boolean shut(Path path) {
    try {
      Set<PosixFilePermission> mode = Files.getPosixFilePermissions(path);
      mode.retainAll(OWNER);
      Files.setPosixFilePermissions(path, mode);
      return isClosed(path);
    } catch (IOException refused) {
      return false;
    }
  }
}
