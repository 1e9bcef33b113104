package turboprop.runtime.config;

import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;

/** The keys that a {@link ConfigReview} hides from readers. In a running service there are none. */
final class HiddenKeys {
  private final Set<String> paths = ConcurrentHashMap.newKeySet();
  private final Set<String> rejectedPaths = ConcurrentHashMap.newKeySet();

  // A reader's path and a file's can differ in case and in form, so the nodes are kept too.
  private final Set<ConfigNode> hidden = ConcurrentHashMap.newKeySet();
  private final Set<ConfigNode> rejected = ConcurrentHashMap.newKeySet();

  /** Hides a wrong key, or else its nearest visible parent. False if nothing is left to hide. */
  boolean widen(String key) {
    rejectedPaths.add(key);
    String path = key;
    while (!path.isEmpty() && !paths.add(path)) {
      path = parentOf(path);
    }
    return !path.isEmpty();
  }

  /** Whether this key or a section above it is hidden. */
  boolean covers(String key) {
    return !key.isEmpty() && (paths.contains(key) || covers(parentOf(key)));
  }

  /** The nodes found at a path, or none if that path is hidden. */
  List<ConfigNode> visible(String path, List<ConfigNode> found) {
    if (!paths.contains(path)) {
      return found;
    }
    found.forEach(ConfigNode::useAll);
    (rejectedPaths.contains(path) ? rejected : hidden).addAll(found);
    return List.of();
  }

  boolean hides(ConfigNode setting) {
    return hidden.contains(setting);
  }

  boolean isRejected(ConfigNode setting, String path) {
    return rejected.contains(setting) || rejectedPaths.contains(path);
  }

  private static String parentOf(String path) {
    return path.substring(0, Math.max(0, Math.max(path.lastIndexOf('.'), path.lastIndexOf('['))));
  }
}
