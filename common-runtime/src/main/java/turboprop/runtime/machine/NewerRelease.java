package turboprop.runtime.machine;

import com.google.protobuf.Message;

/** Stored state is in a format that only a later release knows. Its work is left to that one. */
public final class NewerRelease extends IllegalStateException {
  /** In every message on a topic, the fields of the oneof {@code kind} start at this number. */
  private static final int FIRST_KIND = 10;

  public NewerRelease(String message) {
    super(message);
  }

  /** Whether a message with no known kind has one that a later release added. */
  public static boolean hasUnknownKind(Message message) {
    return message.getUnknownFields().asMap().keySet().stream()
        .anyMatch(field -> field >= FIRST_KIND);
  }
}
