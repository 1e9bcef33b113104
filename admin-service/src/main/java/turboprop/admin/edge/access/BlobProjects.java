package turboprop.admin.edge.access;

import java.util.List;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import turboprop.admin.base.api.Permissions;

/** Tells from its path in the blob store which project an object belongs to. */
final class BlobProjects {
  /** Uploads, attempts' files and raw outputs. Each has a folder per project. */
  private static final Set<String> BY_PROJECT = Set.of("uploads", "metadata", "data");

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
    return BY_PROJECT.contains(segments.get(0)) ? segments.get(1) : underRawPrefix(segments);
  }

  /** Below a raw output prefix of any length, only the uid shows where the project's name is. */
  private static String underRawPrefix(List<String> segments) {
    int[] uids =
        IntStream.range(PROJECT_TO_UID, segments.size() - 1)
            .filter(index -> UID.matcher(segments.get(index)).matches())
            .toArray();
    return uids.length == 1 ? segments.get(uids[0] - PROJECT_TO_UID) : Permissions.EVERY_PROJECT;
  }
}
