package turboprop.gateway.runners.pod.log;

import com.google.protobuf.ByteString;
import java.nio.ByteBuffer;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import turboprop.gateway.runners.pod.log.TimestampedLines.Position;
import turboprop.runtime.blob.LogPage;

/**
 * Ties an offset in a stored log to a position in the kubelet's, for the gateway that adopts the
 * pod. It cannot count from the start, which the kubelet may have rotated away.
 */
record LogBookmark(long offset, Position position) {
  static final LogBookmark START = new LogBookmark(0, Position.START);
  static final int BYTES = 3 * Long.BYTES;

  static String uri(String attemptFolder) {
    return LogPage.folder(attemptFolder) + "/bookmark";
  }

  /** A task can write to its folder, so this takes any bytes. */
  static LogBookmark decode(ByteString stored) {
    if (stored.size() != BYTES) {
      return START;
    }
    ByteBuffer fields = stored.asReadOnlyByteBuffer();
    long offset = fields.getLong();
    Instant time = Instant.EPOCH.plusNanos(fields.getLong());
    return new LogBookmark(offset, new Position(time, fields.getLong()));
  }

  ByteString encode() {
    return ByteString.copyFrom(
        ByteBuffer.allocate(BYTES)
            .putLong(offset)
            .putLong(ChronoUnit.NANOS.between(Instant.EPOCH, position.time()))
            .putLong(position.bytes())
            .flip());
  }
}
