package turboprop.admin.edge.access;

import java.util.List;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import turboprop.admin.base.api.Permissions;
import turboprop.admin.base.name.UploadFolders;

/** Tells from its path in the blob store which project an object belongs to. */
final class BlobProjects {
  /** Attempts' files and raw outputs. Each has a folder per project, unless a prefix lies in it. */
  private static final Set<String> BY_PROJECT = Set.of("metadata", "data");

  private static final Pattern UID = Pattern.compile("[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}");

  /** An execution's folder ends with its project, domain, name and uid. */
  private static final int PROJECT_TO_UID = 3;

  private BlobProjects() {}

  /** A path that names no project, or is ambiguous, needs a role in every project. */
  static String projectOf(String uri, String storeRoot) {
    if (!uri.startsWith(storeRoot + "/")) {
      return Permissions.EVERY_PROJECT;
    }
    List<String> segments = List.of(uri.substring(storeRoot.length() + 1).split("/", -1));
    boolean isPlain =
        segments.stream().noneMatch(name -> name.matches("(?is)(\\.|%2e){0,2}|.*(\\\\|%2f|%5c).*"));
    if (!isPlain || segments.size() <= 2) {
      return Permissions.EVERY_PROJECT;
    }
    int[] uids =
        IntStream.range(PROJECT_TO_UID, segments.size() - 1)
            .filter(index -> UID.matcher(segments.get(index)).matches())
            .toArray();
    int uploads = segments.indexOf(UploadFolders.UNDER_PREFIX);
    if (uploads >= 0 && uploads < segments.size() - 2 && (uids.length == 0 || uploads < uids[0])) {
      return segments.get(uploads + 1);
    }
    boolean hasNoPrefix =
        uids.length == 0
            || (uids[0] <= 1 + PROJECT_TO_UID
                && IntStream.of(uids).noneMatch(index -> index == 2 + PROJECT_TO_UID));
    if (segments.get(0).equals(UploadFolders.USUAL)
        || (BY_PROJECT.contains(segments.get(0)) && hasNoPrefix)) {
      return segments.get(1);
    }
    // Below a prefix of any length, only the uid shows where the project's name is.
    return uids.length == 1 ? segments.get(uids[0] - PROJECT_TO_UID) : Permissions.EVERY_PROJECT;
  }
}
