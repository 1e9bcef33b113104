package turboprop.runtime.partition.store;

import java.util.Map;

/**
 * The last commit that a partition is known to have made.
 *
 * @param serial the commit's number
 * @param atMillis when its batch was taken
 * @param offsets the next offset to read, by topic
 */
public record LastCommit(long serial, long atMillis, Map<String, Long> offsets) {
  public static final LastCommit NONE = new LastCommit(0, 0, Map.of());

  public LastCommit orLater(LastCommit other) {
    return other.serial >= serial ? other : this;
  }
}
