package turboprop.runtime.blob.folder;

import com.google.protobuf.ByteString;
import io.smallrye.mutiny.Uni;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.TimeoutException;
import java.util.function.Predicate;
import turboprop.runtime.blob.BlobStore;
import turboprop.runtime.blob.BlobStoreUnavailable;
import turboprop.runtime.blob.CallerContext;
import turboprop.v1.BlobRef;

/**
 * A folder as the blob store. URIs are bare absolute paths, the one form in which flytekit reads
 * and writes every kind of value.
 */
public final class FolderBlobStore implements BlobStore, AutoCloseable {
  private static final int MAX_NAME_BYTES = 255;
  private static final int MAX_PATH_BYTES = 4000;
  private static final Duration TIMEOUT = Duration.ofSeconds(10);

  private final Path root;
  private final FolderFiles folder;
  private final FolderCalls calls = new FolderCalls(TIMEOUT);

  /** Creates the folder if need be. */
  public FolderBlobStore(Path root) {
    this.root = root.toAbsolutePath().normalize();
    try {
      this.folder = new FolderFiles(this.root);
    } catch (IOException e) {
      throw new BlobStoreUnavailable("Cannot create the folder " + root + ": " + e, e);
    }
  }

  @Override
  public String root() {
    return root.toString();
  }

  @Override
  public boolean contains(String uri) {
    try {
      Path path = Path.of(uri);
      for (Path name : path) {
        if (name.toString().equals("..") || length(name) > MAX_NAME_BYTES) {
          return false;
        }
      }
      return path.startsWith(root) && length(path) <= MAX_PATH_BYTES;
    } catch (InvalidPathException e) {
      return false;
    }
  }

  @Override
  public String keyOf(String uri) {
    return root.relativize(Path.of(uri).normalize()).toString();
  }

  @Override
  public Uni<ByteString> read(String uri) {
    return run("read", uri, FolderFiles::read);
  }

  @Override
  public Uni<ByteString> read(String uri, long from, int length) {
    return run("read", uri, path -> FolderFiles.readPart(path, from, length));
  }

  @Override
  public Uni<Void> write(String uri, ByteString content) {
    return change("write", uri, path -> FolderFiles.write(path, content));
  }

  @Override
  public Uni<Void> writeUnflushed(String uri, ByteString content) {
    return change("write", uri, path -> FolderFiles.replace(path, content, channel -> {}));
  }

  @Override
  public Uni<Optional<BlobRef>> find(String uri) {
    return run(
        "look for",
        uri,
        path ->
            FolderFiles.size(path).stream()
                .mapToObj(size -> BlobRef.newBuilder().setUri(uri).setSize(size).build())
                .findFirst());
  }

  @Override
  public Uni<Boolean> hasAnyUnder(String prefix) {
    return run("list", prefix, FolderFiles::hasAnyUnder);
  }

  @Override
  public Uni<Void> seal(String prefix) {
    return change("seal", prefix, folder::seal);
  }

  @Override
  public Uni<Void> copyUnder(String prefix, String target) {
    return run("copy to", target, path -> path)
        .chain(to -> change("copy", prefix, from -> folder.copyUnder(from, to)));
  }

  @Override
  public Uni<Void> deleteUnder(String prefix, Predicate<String> keep) {
    return change("delete", prefix, path -> FolderFiles.deleteUnder(path, keep));
  }

  @Override
  public void close() {
    calls.close();
  }

  private Uni<Void> change(String action, String uri, FileChange change) {
    FileWork<Path> work =
        path -> {
          change.on(path);
          return path;
        };
    return run(action, uri, work).replaceWithVoid();
  }

  private <T> Uni<T> run(String action, String uri, FileWork<T> work) {
    if (!contains(uri)) {
      return Uni.createFrom()
          .failure(
              new IllegalArgumentException(
                  "Cannot %s %s: it is not a path in the blob store, %s"
                      .formatted(action, uri, root)));
    }
    return CallerContext.answering(
        Uni.createFrom()
            .completionStage(() -> calls.run(() -> perform(action, Path.of(uri).normalize(), work)))
            .onFailure(TimeoutException.class)
            .transform(e -> unavailable(action, uri, "the folder does not answer", e))
            .onFailure(RejectedExecutionException.class)
            .transform(e -> unavailable(action, uri, "the store is overloaded or closed", e)));
  }

  private <T> T perform(String action, Path path, FileWork<T> work) {
    try {
      folder.requireInside(path);
      try {
        return work.on(path);
      } finally {
        // If the volume disappeared during the call, "not found" cannot be trusted.
        folder.requirePresent();
      }
    } catch (IOException e) {
      throw unavailable(action, path.toString(), e.toString(), e);
    }
  }

  private static BlobStoreUnavailable unavailable(
      String action, String uri, String why, Throwable cause) {
    return new BlobStoreUnavailable("Cannot %s %s: %s".formatted(action, uri, why), cause);
  }

  private static int length(Path path) {
    return path.toString().getBytes(StandardCharsets.UTF_8).length;
  }

  private interface FileChange {
    void on(Path path) throws IOException;
  }

  private interface FileWork<T> {
    T on(Path path) throws IOException;
  }
}
