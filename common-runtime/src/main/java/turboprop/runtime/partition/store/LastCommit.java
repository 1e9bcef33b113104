package turboprop.runtime.partition.store;

import java.util.Map;

/**
 * How far a partition is known to have been committed.
 *
 * @param atMillis no input of that commit was taken later than this
 * @param offsets the next to read, by topic
 */
public record LastCommit(long serial, long atMillis, Map<String, Long> offsets) {
  public static final LastCommit NONE = new LastCommit(0, 0, Map.of());

  public LastCommit orLater(LastCommit other) {
    return other.serial >= serial ? other : this;
  }
}
