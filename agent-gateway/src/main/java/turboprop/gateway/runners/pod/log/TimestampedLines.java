package turboprop.gateway.runners.pod.log;

import com.google.protobuf.ByteString;
import java.time.DateTimeException;
import java.time.Instant;
import java.time.OffsetDateTime;
import java.util.Optional;

/**
 * Takes the kubelet's timestamps off a log's lines, and joins the answers to several requests into
 * one log. A request can only ask to start at a whole second, so its answer repeats some lines.
 */
final class TimestampedLines {
  /** How far a log has been read: to the lines of this time, of which so many bytes were taken. */
  record Position(Instant time, long bytes) {
    static final Position START = new Position(Instant.EPOCH, 0);
  }

  private static final int LONGEST_TIMESTAMP = 40;

  private enum Part {
    TIMESTAMP,
    /** The text of a line that has the position's time. */
    LATEST,
    /** Standard output and standard error are stamped apart, so a line can be out of order. */
    EARLIER,
    /** A repeat, or a line with no timestamp, which is an error message of the kubelet. */
    DROPPED
  }

  private final StringBuilder timestamp = new StringBuilder();
  private Instant time;
  private long bytes;
  private Part part = Part.TIMESTAMP;
  private boolean repeating;
  private long repeatedBytes;

  TimestampedLines(Position from) {
    time = from.time();
    bytes = from.bytes();
  }

  Position position() {
    return new Position(time, bytes);
  }

  /** Prepares for a new answer, and gives the time from which to ask for it. */
  Optional<Instant> restart() {
    timestamp.setLength(0);
    part = Part.TIMESTAMP;
    repeating = true;
    repeatedBytes = bytes;
    return Optional.of(Instant.ofEpochSecond(time.getEpochSecond()))
        .filter(Instant.EPOCH::isBefore);
  }

  /** The new text in the next piece of the answer. */
  ByteString take(byte[] piece) {
    byte[] text = new byte[piece.length];
    int size = 0;
    for (byte next : piece) {
      if (part == Part.TIMESTAMP) {
        readTimestamp(next);
      } else if (part == Part.LATEST && repeatedBytes > 0) {
        repeatedBytes--;
      } else if (part != Part.DROPPED) {
        bytes += part == Part.LATEST ? 1 : 0;
        text[size++] = next;
      }
      if (next == '\n') {
        timestamp.setLength(0);
        part = Part.TIMESTAMP;
      }
    }
    return ByteString.copyFrom(text, 0, size);
  }

  private void readTimestamp(byte next) {
    if (next != ' ' && timestamp.length() < LONGEST_TIMESTAMP) {
      timestamp.append((char) next);
      return;
    }
    try {
      part = begin(OffsetDateTime.parse(timestamp).toInstant());
    } catch (DateTimeException e) {
      part = Part.DROPPED;
    }
  }

  private Part begin(Instant line) {
    if (line.isBefore(time)) {
      return repeating ? Part.DROPPED : Part.EARLIER;
    }
    if (line.isAfter(time)) {
      time = line;
      bytes = 0;
      repeating = false;
      repeatedBytes = 0;
    }
    return Part.LATEST;
  }
}
