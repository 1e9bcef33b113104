package turboprop.admin.read.data;

import static io.netty.handler.codec.http.HttpResponseStatus.CONFLICT;

import com.google.common.hash.Hashing;
import com.google.common.io.MoreFiles;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Objects;
import java.util.UUID;

/** An upload in a temporary file, not yet visible in the store. Every method blocks. */
record StagedUpload(Path file) {
  private static final String FOLDER = ".incoming";
  private static final Duration ABANDONED_AFTER = Duration.ofDays(1);

  /** The temporary file is inside the store's folder, so that publishing it needs no copy. */
  static StagedUpload in(Path storeRoot) throws IOException {
    Path folder = Files.createDirectories(storeRoot.resolve(FOLDER));
    return new StagedUpload(folder.resolve(UUID.randomUUID().toString()));
  }

  /** Removes old files that a crash left. A recent one may be another replica's upload. */
  static void removeAbandoned(Path storeRoot) throws IOException {
    Instant cutoff = Instant.now().minus(ABANDONED_AFTER);
    try (var uploads = Files.newDirectoryStream(storeRoot.resolve(FOLDER))) {
      for (Path staged : uploads) {
        if (Files.getLastModifiedTime(staged).toInstant().isBefore(cutoff)) {
          Files.delete(staged);
        }
      }
    } catch (NoSuchFileException e) {
      // Nothing was ever uploaded, or another replica is cleaning up too. The next start tries
      // again.
    }
  }

  /** Publishes the file if its MD5 equals every promised one. It never replaces an object. */
  Path publishAs(Path target, List<String> promisedMd5s) throws IOException {
    String md5 = md5Of(file);
    TransferRefused.unlessAsPromised(md5, promisedMd5s);
    try (var channel = FileChannel.open(file, StandardOpenOption.WRITE)) {
      channel.force(true);
    }
    createParents(target);
    try {
      // Unlike a move, a link fails if the name is taken, even by a concurrent upload.
      Files.createLink(target, file);
    } catch (FileAlreadyExistsException e) {
      if (!Files.isRegularFile(target) || !md5Of(target).equals(md5)) {
        throw TransferRefused.otherContent();
      }
    }
    return target;
  }

  boolean discard() throws IOException {
    return Files.deleteIfExists(file);
  }

  @SuppressWarnings("deprecation") // Flyte's API names an upload's content by its MD5.
  static String md5Of(Path file) throws IOException {
    return MoreFiles.asByteSource(file).hash(Hashing.md5()).toString();
  }

  private static void createParents(Path target) throws IOException {
    Path parent = Objects.requireNonNull(target.getParent());
    for (Path above = parent; above != null; above = above.getParent()) {
      if (Files.isRegularFile(above)) {
        throw new TransferRefused(CONFLICT, "A file is where this path needs a folder");
      }
    }
    Files.createDirectories(parent);
  }
}
