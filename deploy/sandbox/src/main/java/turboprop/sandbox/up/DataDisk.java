package turboprop.sandbox.up;

import static java.nio.file.StandardOpenOption.CREATE;
import static java.nio.file.StandardOpenOption.TRUNCATE_EXISTING;
import static java.nio.file.StandardOpenOption.WRITE;

import java.io.File;
import java.io.IOException;
import java.nio.channels.Channels;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Objects;
import java.util.SplittableRandom;

/** The file system under the data folder, and the reserve that is kept on it. */
final class DataDisk {
  private static final int PIECE_BYTES = 64 * 1024;

  private final Path folder;
  private final Path reserve;
  private final DiskLimits limits;

  /** The folder need not exist yet. */
  DataDisk(Path folder) {
    this.folder = folder;
    this.reserve = folder.resolve("reserve");
    this.limits = DiskLimits.forDiskOf(nearestExisting().getTotalSpace());
  }

  Path folder() {
    return folder;
  }

  DiskLimits limits() {
    return limits;
  }

  /** The bytes that are free. A file system that gives no size counts as unlimited. */
  long freeBytes() {
    File file = nearestExisting();
    return file.getTotalSpace() == 0 ? Long.MAX_VALUE : file.getUsableSpace();
  }

  /** False for a read-only file system, where waiting for free space would never end. */
  boolean isWritable() {
    return nearestExisting().canWrite();
  }

  /** Writes a test file, since {@link #freeBytes} shows neither a quota nor a lack of inodes. */
  boolean takesWrites() {
    Path probe = folder.resolve("probe");
    boolean written = write(probe, PIECE_BYTES, 0);
    delete(probe);
    return written;
  }

  boolean hasReserve() {
    return reserve.toFile().length() == DiskLimits.RESERVE;
  }

  /** Succeeds only if {@code spare} more bytes could be written as well. */
  boolean setReserveAside(long spare) {
    boolean written = write(reserve, DiskLimits.RESERVE + spare, DiskLimits.RESERVE);
    if (!written) {
      releaseReserve();
    }
    return written;
  }

  void releaseReserve() {
    delete(reserve);
  }

  /** The bytes are random, or a file system that compresses would set nothing aside. */
  private static boolean write(Path file, long bytes, long keep) {
    var random = new SplittableRandom();
    byte[] piece = new byte[PIECE_BYTES];
    try (var channel = FileChannel.open(file, CREATE, WRITE, TRUNCATE_EXISTING)) {
      var out = Channels.newOutputStream(channel);
      for (long written = 0; written < bytes; written += piece.length) {
        random.nextBytes(piece);
        out.write(piece);
      }
      channel.truncate(keep);
      return true;
    } catch (IOException noRoom) {
      return false;
    }
  }

  private static void delete(Path file) {
    try {
      Files.deleteIfExists(file);
    } catch (IOException e) {
      // The disk stays as full as it is, and the next check sees that.
    }
  }

  private File nearestExisting() {
    Path existing = folder;
    while (!Files.exists(existing)) {
      existing = Objects.requireNonNull(existing.getParent());
    }
    return existing.toFile();
  }
}
