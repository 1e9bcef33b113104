package turboprop.admin.read.log;

import com.google.protobuf.ByteString;
import java.util.Optional;
import turboprop.v1.LogChunk;

/** Turns stretches of a log into chunks of text, and never cuts through a character. */
final class LogChunker {
  private static final int LONGEST_CHARACTER = 4;

  /** The first bytes of a character, which start at {@code next}. */
  private ByteString held = ByteString.EMPTY;

  private long next;

  /** If the offset skips ahead, the rest of a character that began before it is dropped. */
  Optional<LogChunk> take(long offset, ByteString bytes) {
    if (offset == next + held.size()) {
      held = held.concat(bytes);
    } else {
      int rest = 0;
      while (rest < Math.min(bytes.size(), LONGEST_CHARACTER - 1)
          && continues(bytes.byteAt(rest))) {
        rest++;
      }
      held = bytes.substring(rest);
      next = offset + rest;
    }
    return emit(held.size() - unfinished(held));
  }

  /** The log has ended, so a character that is unfinished will stay so. */
  Optional<LogChunk> rest() {
    return emit(held.size());
  }

  private Optional<LogChunk> emit(int size) {
    if (size == 0) {
      return Optional.empty();
    }
    LogChunk chunk =
        LogChunk.newBuilder()
            .setOffset(next)
            .setEnd(next + size)
            .setText(held.substring(0, size).toStringUtf8())
            .build();
    held = ByteString.copyFrom(held.substring(size).toByteArray());
    next += size;
    return Optional.of(chunk);
  }

  /** How many bytes at the end belong to a character that needs more. */
  private static int unfinished(ByteString bytes) {
    for (int have = 1; have < LONGEST_CHARACTER && have <= bytes.size(); have++) {
      byte first = bytes.byteAt(bytes.size() - have);
      if (!continues(first)) {
        int needed = Integer.numberOfLeadingZeros(~first & 0xFF) - (Integer.SIZE - Byte.SIZE);
        return have < needed && needed <= LONGEST_CHARACTER ? have : 0;
      }
    }
    return 0;
  }

  private static boolean continues(byte utf8) {
    return (utf8 & 0xC0) == 0x80;
  }
}
