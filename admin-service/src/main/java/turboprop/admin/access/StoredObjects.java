package turboprop.admin.access;

import java.util.List;
import java.util.Set;
import turboprop.admin.api.Permissions;

/** Tells from its place in the blob store which project an object belongs to. */
final class StoredObjects {
  /** Uploads, attempts' files and raw outputs. Each has a folder per project. */
  private static final Set<String> BY_PROJECT = Set.of("uploads", "metadata", "data");

  private StoredObjects() {}

  /** Where the place names no project, or could be read in two ways, it is every project's. */
  static String projectOf(String uri, String storeRoot) {
    if (!uri.startsWith(storeRoot + "/")) {
      return Permissions.EVERY_PROJECT;
    }
    List<String> segments = List.of(uri.substring(storeRoot.length() + 1).split("/", -1));
    boolean isPlain =
        segments.stream().noneMatch(name -> name.matches("(?is)(\\.|%2e){0,2}|.*(\\\\|%2f|%5c).*"));
    return isPlain && segments.size() > 2 && BY_PROJECT.contains(segments.get(0))
        ? segments.get(1)
        : Permissions.EVERY_PROJECT;
  }
}
