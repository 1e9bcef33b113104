package turboprop.runtime.blob.folder;

import com.google.common.io.ByteStreams;
import com.google.protobuf.ByteString;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.nio.channels.Channels;
import java.nio.channels.FileChannel;
import java.nio.file.AccessDeniedException;
import java.nio.file.DirectoryNotEmptyException;
import java.nio.file.FileSystemException;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.StandardOpenOption;
import java.nio.file.attribute.BasicFileAttributes;
import java.nio.file.attribute.PosixFilePermission;
import java.util.Objects;
import java.util.OptionalLong;
import java.util.Set;
import java.util.UUID;
import java.util.function.Predicate;
import java.util.stream.Stream;
import turboprop.runtime.blob.BlobNotFound;
import turboprop.runtime.blob.BlobTooLarge;

/** The blocking file operations behind {@link FolderBlobStore}. */
final class FolderFiles {
  private static final String UNFINISHED = ".unfinished-";

  /** The JDK passes each read and write through a native buffer of its size, which it keeps. */
  private static final int SLICE_BYTES = 256 * 1024;

  private static final Set<PosixFilePermission> WRITABLE =
      Set.of(
          PosixFilePermission.OWNER_WRITE,
          PosixFilePermission.GROUP_WRITE,
          PosixFilePermission.OTHERS_WRITE);

  /** Runs after a temporary file's last byte is written, before the file is renamed. */
  interface Finish {
    void with(FileChannel file) throws IOException;
  }

  private final Path root;
  private final Path realRoot;

  FolderFiles(Path root) throws IOException {
    this.root = root;
    this.realRoot = Files.createDirectories(root).toRealPath();
  }

  /** Without this check, an unmounted volume would look like an empty store. */
  void requirePresent() throws IOException {
    if (!Files.isDirectory(root)) {
      throw new IOException("the folder " + root + " is gone");
    }
  }

  /** Refuses a path that a symbolic link leads out of the folder. */
  void requireInside(Path path) throws IOException {
    requirePresent();
    if (!nearestExisting(path).toRealPath().startsWith(realRoot)) {
      requirePresent();
      throw new IllegalArgumentException("Cannot use " + path + ": it links out of the blob store");
    }
  }

  /** Throws if access is denied, because the file may then still exist. */
  static OptionalLong size(Path file) throws IOException {
    try {
      BasicFileAttributes found = Files.readAttributes(file, BasicFileAttributes.class);
      return found.isRegularFile() ? OptionalLong.of(found.size()) : OptionalLong.empty();
    } catch (AccessDeniedException e) {
      throw e;
    } catch (FileSystemException missing) {
      return OptionalLong.empty();
    }
  }

  static ByteString read(Path file) throws IOException {
    long size = size(file).orElseThrow(() -> new BlobNotFound(file.toString()));
    BlobTooLarge.check(file.toString(), size);
    try (InputStream in = Files.newInputStream(file)) {
      return ByteString.readFrom(in, (int) Math.min(size + 1, SLICE_BYTES));
    } catch (AccessDeniedException e) {
      // Its folder can be entered, so this is the file's own mode and not an outage.
      throw new IllegalArgumentException("Cannot read " + file + ": permission denied", e);
    }
  }

  static ByteString readPart(Path file, long from, int length) throws IOException {
    if (size(file).isEmpty()) {
      throw new BlobNotFound(file.toString());
    }
    try (FileChannel channel = FileChannel.open(file, StandardOpenOption.READ)) {
      InputStream part = ByteStreams.limit(Channels.newInputStream(channel.position(from)), length);
      return ByteString.readFrom(part, Math.min(length, SLICE_BYTES));
    }
  }

  static void write(Path file, ByteString content) throws IOException {
    flushParents(file, replace(file, content, channel -> channel.force(true)));
  }

  /** Replaces the file atomically. Returns its nearest ancestor that already existed. */
  static Path replace(Path file, ByteString content, Finish finish) throws IOException {
    Path parent = parentOf(file);
    Path existing = nearestExisting(parent);
    if (Files.isDirectory(file) || !Files.isDirectory(existing)) {
      throw new IllegalArgumentException("Cannot write " + file + ": another object is in its way");
    }
    Files.createDirectories(parent);
    Path draft = parent.resolve(UNFINISHED + UUID.randomUUID());
    try {
      writeDraft(draft, content, finish);
      Files.move(draft, file, StandardCopyOption.ATOMIC_MOVE);
    } finally {
      Files.deleteIfExists(draft);
    }
    return existing;
  }

  static boolean hasAnyUnder(Path prefix) throws IOException {
    if (!Files.isDirectory(prefix)) {
      return false;
    }
    try (Stream<Path> paths = Files.walk(prefix)) {
      return paths.anyMatch(
          path ->
              Files.isRegularFile(path) && !path.getFileName().toString().startsWith(UNFINISHED));
    } catch (UncheckedIOException e) {
      throw new IOException(e.getMessage(), e);
    }
  }

  /** A link is left out, never followed. */
  void copyUnder(Path prefix, Path target) throws IOException {
    if (!Files.isDirectory(prefix, LinkOption.NOFOLLOW_LINKS)) {
      return;
    }
    requireInside(target);
    Files.createDirectories(target);
    try (var children = Files.newDirectoryStream(prefix)) {
      for (Path child : children) {
        Path copy = target.resolve(child.getFileName());
        if (Files.isRegularFile(child, LinkOption.NOFOLLOW_LINKS)) {
          Files.copy(child, copy, StandardCopyOption.REPLACE_EXISTING, LinkOption.NOFOLLOW_LINKS);
        } else {
          copyUnder(child, copy);
        }
      }
    }
  }

  /** A link is deleted, never followed. The folder goes too if it is left empty. */
  static void deleteUnder(Path prefix, Predicate<String> keep) throws IOException {
    if (Files.isDirectory(prefix, LinkOption.NOFOLLOW_LINKS)) {
      deleteIn(prefix, path -> keep.test(prefix.relativize(path).toString()));
      deleteUnlessOccupied(prefix);
    }
  }

  private static void deleteIn(Path folder, Predicate<Path> keep) throws IOException {
    try (var children = Files.newDirectoryStream(folder)) {
      for (Path child : children) {
        if (Files.isDirectory(child, LinkOption.NOFOLLOW_LINKS)) {
          deleteIn(child, keep);
        }
        if (!keep.test(child)) {
          Files.deleteIfExists(child);
        }
      }
    }
  }

  private static void deleteUnlessOccupied(Path folder) throws IOException {
    try {
      Files.deleteIfExists(folder);
    } catch (DirectoryNotEmptyException e) {
      // The folder still holds objects that must be kept.
    }
  }

  /** Directories stay writable, so that the data can still be deleted. */
  void seal(Path prefix) throws IOException {
    if (Files.exists(prefix)) {
      sealTree(prefix);
      flushParents(prefix, root);
    }
  }

  private static void sealTree(Path path) throws IOException {
    try {
      if (Files.isDirectory(path, LinkOption.NOFOLLOW_LINKS)) {
        try (var children = Files.newDirectoryStream(path)) {
          for (Path child : children) {
            sealTree(child);
          }
        }
        flush(path);
      } else if (Files.isRegularFile(path, LinkOption.NOFOLLOW_LINKS)) {
        flush(path);
        makeReadOnly(path);
      }
    } catch (NoSuchFileException | AccessDeniedException e) {
      // The task removed the file or denied us access. A retry would not help, so skip it.
    }
  }

  private static void makeReadOnly(Path file) throws IOException {
    Set<PosixFilePermission> permissions = Files.getPosixFilePermissions(file);
    permissions.removeAll(WRITABLE);
    try {
      Files.setPosixFilePermissions(file, permissions);
    } catch (FileSystemException e) {
      // Only its owner may change a file's mode, and an agent can be another user.
    }
  }

  private static void writeDraft(Path file, ByteString content, Finish finish) throws IOException {
    try (FileChannel channel =
        FileChannel.open(file, StandardOpenOption.CREATE_NEW, StandardOpenOption.WRITE)) {
      var out = Channels.newOutputStream(channel);
      for (long from = 0; from < content.size(); from += SLICE_BYTES) {
        content
            .substring((int) from, (int) Math.min(from + SLICE_BYTES, content.size()))
            .writeTo(out);
      }
      finish.with(channel);
    }
  }

  /** A new name is durable once the directory that holds it is flushed. */
  private static void flushParents(Path path, Path last) throws IOException {
    for (Path child = path; !child.equals(last); child = parentOf(child)) {
      flush(parentOf(child));
    }
  }

  private static void flush(Path path) throws IOException {
    try (FileChannel channel = FileChannel.open(path, StandardOpenOption.READ)) {
      channel.force(true);
    }
  }

  private static Path nearestExisting(Path path) {
    Path existing = path;
    while (!Files.exists(existing)) {
      existing = parentOf(existing);
    }
    return existing;
  }

  private static Path parentOf(Path path) {
    return Objects.requireNonNull(path.getParent());
  }
}
