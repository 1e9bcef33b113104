package turboprop.runtime.host;

import java.util.Optional;

/** Whether the disk that holds this process's data is full. Safe for any thread. */
public final class FullDisk {
  private static volatile Optional<String> cause = Optional.empty();

  private FullDisk() {}

  /** While the disk is full, a lower-case clause for error messages that names the folder. */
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
