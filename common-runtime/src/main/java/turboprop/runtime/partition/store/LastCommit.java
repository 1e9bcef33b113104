package turboprop.runtime.partition.store;

import java.util.Map;

/**
 * The last commit that a partition is known to have made: its number, when its batch was taken, and
 * the next offset to read in each topic.
 */
public record LastCommit(long serial, long atMillis, Map<String, Long> offsets) {
  public static final LastCommit NONE = new LastCommit(0, 0, Map.of());

  public LastCommit orLater(LastCommit other) {
    return other.serial >= serial ? other : this;
  }
}
