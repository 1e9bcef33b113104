package turboprop.runtime.host;

import java.util.Optional;

/** Whether the disk that holds this process's data is full. Safe for any thread. */
public final class FullDisk {
  private static volatile Optional<String> cause = Optional.empty();

  private FullDisk() {}

  /** While it is full, a clause for users that names the folder, and starts in lower case. */
  public static Optional<String> cause() {
    return cause;
  }

  public static void begin(String clause) {
    cause = Optional.of(clause);
  }

  public static void end() {
    cause = Optional.empty();
  }
}
