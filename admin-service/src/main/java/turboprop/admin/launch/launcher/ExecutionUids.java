package turboprop.admin.launch.launcher;

import java.nio.charset.StandardCharsets;
import java.util.UUID;
import java.util.regex.Pattern;

/**
 * The child of a launch plan node gets the same uid each time it is launched. So if the database
 * loses the child, launching it again finds the one that the cluster is running. Every other uid is
 * random.
 */
public final class ExecutionUids {
  /** The third group of a UUID begins with its version, which is 3 for one made from a name. */
  private static final Pattern FROM_A_NAME = Pattern.compile("[^-]+-[^-]+-3.*");

  private ExecutionUids() {}

  public static boolean isOfNodesChild(String uid) {
    return FROM_A_NAME.matcher(uid).matches();
  }

  static String of(LaunchOrder order) {
    return order
        .replyTo()
        .map(node -> node.getParent().getUid() + "/" + order.id().getName())
        .map(place -> UUID.nameUUIDFromBytes(place.getBytes(StandardCharsets.UTF_8)))
        .orElseGet(UUID::randomUUID)
        .toString();
  }
}
