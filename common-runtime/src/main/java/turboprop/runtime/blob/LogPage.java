package turboprop.runtime.blob;

import com.google.protobuf.ByteString;
import java.nio.ByteBuffer;
import java.util.Optional;

/**
 * One page of an attempt's log, which the gateway stores and admin reads.
 *
 * <p>A store cannot append, so a log is cut into pages. The last, unfilled one has a fixed name and
 * is replaced as the log grows. Full pages go into a ring of {@link #KEPT} objects, which bounds
 * the log's size and keeps its end. A full page is written before the last page that follows it.
 * Each page stores its start offset, so a reader notices when the ring has overwritten it.
 *
 * @param start the offset in the log of the first byte
 */
public record LogPage(long start, ByteString bytes) {
  public static final int BYTES = 128 * 1024;
  public static final int KEPT = 64;

  private static final byte FORMAT = 1;
  private static final int HEADER_BYTES = Byte.BYTES + Long.BYTES;

  /** No stored page is larger. */
  public static final int STORED_BYTES = HEADER_BYTES + BYTES;

  public static String folder(String attemptFolder) {
    return attemptFolder + "/_log";
  }

  public static String lastUri(String attemptFolder) {
    return folder(attemptFolder) + "/last";
  }

  /** The end of a finished log as plain text, for the attempt's log link. */
  public static String textUri(String attemptFolder) {
    return folder(attemptFolder) + "/log.txt";
  }

  /** The URI of the full page that holds this offset. */
  public static String fullUri(String attemptFolder, long offset) {
    return folder(attemptFolder) + "/" + offset / BYTES % KEPT;
  }

  /** Where the page that holds this offset starts. */
  public static long startOf(long offset) {
    return offset - offset % BYTES;
  }

  /** The first byte that is kept of a log of this length. */
  public static long firstKept(long length) {
    return Math.max(0, startOf(length) - (long) KEPT * BYTES);
  }

  /** Empty for anything that is not a page, such as a file that a power cut truncated. */
  public static Optional<LogPage> decode(ByteString stored) {
    if (stored.size() < HEADER_BYTES || stored.byteAt(0) != FORMAT) {
      return Optional.empty();
    }
    long start = stored.substring(Byte.BYTES, HEADER_BYTES).asReadOnlyByteBuffer().getLong();
    boolean plausible = start >= 0 && start < Long.MAX_VALUE / 2 && start == startOf(start);
    return plausible
        ? Optional.of(new LogPage(start, stored.substring(HEADER_BYTES)))
        : Optional.empty();
  }

  public ByteString encode() {
    ByteBuffer header = ByteBuffer.allocate(HEADER_BYTES).put(FORMAT).putLong(start);
    return ByteString.copyFrom(header.flip()).concat(bytes);
  }

  public String uri(String attemptFolder) {
    return bytes.size() == BYTES ? fullUri(attemptFolder, start) : lastUri(attemptFolder);
  }

  public long end() {
    return start + bytes.size();
  }
}
