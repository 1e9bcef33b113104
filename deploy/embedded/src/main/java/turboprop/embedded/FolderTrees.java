package turboprop.embedded;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.nio.file.attribute.UserPrincipal;
import java.util.Comparator;
import java.util.List;

/** Operations on a folder and all that it holds. Links are never followed. */
final class FolderTrees {
  private FolderTrees() {}

  static void delete(Path folder) throws IOException {
    if (Files.exists(folder)) {
      for (Path path : deepestFirst(folder)) {
        Files.delete(path);
      }
    }
  }

  /** The folder itself changes owner last, so that an interrupted change is repeated in full. */
  static void changeOwner(UserPrincipal owner, Path folder) throws IOException {
    if (!Files.getOwner(folder).equals(owner)) {
      for (Path path : deepestFirst(folder)) {
        Files.setAttribute(path, "posix:owner", owner, LinkOption.NOFOLLOW_LINKS);
      }
    }
  }

  private static List<Path> deepestFirst(Path folder) throws IOException {
    try (var paths = Files.walk(folder)) {
      return paths.sorted(Comparator.reverseOrder()).toList();
    }
  }
}
