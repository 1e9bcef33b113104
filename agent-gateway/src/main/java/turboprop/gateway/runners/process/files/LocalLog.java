package turboprop.gateway.runners.process.files;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import com.google.protobuf.ByteString;
import com.google.protobuf.UnsafeByteOperations;
import java.io.EOFException;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.file.Path;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;

/**
 * A log on this host: the file {@code path}, and after it the segments {@code path.OFFSET}, of
 * which the supervisor keeps the last two.
 */
public record LocalLog(Path path) {
  private static final int TAIL_BYTES = 8 * 1024;

  /** The segments at one moment, by start offset. A read fails if its segment was deleted since. */
  public record Contents(NavigableMap<Long, Path> segments, long end) {
    ByteString read(long from, long to) throws IOException {
      byte[] bytes = new byte[Math.toIntExact(to - from)];
      for (long at = from; at < to; ) {
        Map.Entry<Long, Path> segment = segments.floorEntry(at);
        long until = Math.min(to, requireNonNullElse(segments.higherKey(at), to));
        if (segment == null) {
          throw new EOFException("the log has no byte " + at);
        }
        try (var file = new RandomAccessFile(segment.getValue().toFile(), "r")) {
          file.seek(at - segment.getKey());
          file.readFully(bytes, (int) (at - from), (int) (until - at));
        }
        at = until;
      }
      return UnsafeByteOperations.unsafeWrap(bytes);
    }

    /** flytekit prints a line break as it starts, so that is the log of a quiet task. */
    boolean isQuiet() throws IOException {
      return end == 0 || (end == 1 && read(0, 1).byteAt(0) == '\n');
    }
  }

  public Contents contents() {
    NavigableMap<Long, Path> segments = new TreeMap<>(Map.of(0L, path));
    String prefix = path.getFileName() + ".";
    for (String name :
        requireNonNullElse(path.resolveSibling(".").toFile().list(), new String[0])) {
      if (name.startsWith(prefix) && name.substring(prefix.length()).matches("\\d{1,18}")) {
        segments.put(Long.valueOf(name.substring(prefix.length())), path.resolveSibling(name));
      }
    }
    Map.Entry<Long, Path> last = segments.lastEntry();
    return new Contents(segments, last.getKey() + last.getValue().toFile().length());
  }

  /** Whether the file exists, and has nothing worth storing. */
  public boolean isQuiet() {
    try {
      return path.toFile().exists() && contents().isQuiet();
    } catch (IOException e) {
      return false;
    }
  }

  public String tail() throws IOException {
    Contents log = contents();
    ByteString tail = log.read(Math.max(0, log.end() - TAIL_BYTES), log.end());
    return tail.toString(UTF_8).replace("\0", "").strip();
  }
}
