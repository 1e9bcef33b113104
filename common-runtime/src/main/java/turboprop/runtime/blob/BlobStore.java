package turboprop.runtime.blob;

import com.google.protobuf.ByteString;
import io.smallrye.mutiny.Uni;
import java.util.Optional;
import java.util.function.Predicate;
import turboprop.v1.BlobRef;

/**
 * The objects that the services and tasks share. No method blocks.
 *
 * <p>A URI outside the store fails with {@link IllegalArgumentException}, a missing object with
 * {@link BlobNotFound}, and any failure that may be temporary with {@link BlobStoreUnavailable}. A
 * caller on a Vert.x context gets the result on that context.
 */
public interface BlobStore {
  /** What every URI in the store starts with, without a trailing slash. */
  String root();

  /** Whether the other methods accept this URI. An execution's raw data may lie elsewhere. */
  boolean contains(String uri);

  /** The path below the root of a URI that the store contains. */
  String keyOf(String uri);

  /**
   * Signs URLs that lead straight to the store's server. Empty if there is no server: URIs are then
   * local paths, and admin serves uploads and downloads itself.
   */
  default Optional<DownloadSigner> downloadSigner() {
    return Optional.empty();
  }

  /** Present if clients upload straight to the store's server. */
  default Optional<UploadSigner> uploadSigner() {
    return Optional.empty();
  }

  /** Present if the store has a server, but clients upload to admin. */
  default Optional<UploadRelay> uploadRelay() {
    return Optional.empty();
  }

  /** Fails with {@link BlobTooLarge} if the object would take too much of the heap. */
  Uni<ByteString> read(String uri);

  /** Part of an object. It is shorter than {@code length}, or empty, where the object ends. */
  Uni<ByteString> read(String uri, long from, int length);

  /** Readers see all of the content or none. It is durable when this completes. */
  Uni<Void> write(String uri, ByteString content);

  /** Like {@link #write}, but may skip the flush to disk, so a power cut can lose the object. */
  default Uni<Void> writeUnflushed(String uri, ByteString content) {
    return write(uri, content);
  }

  /** The object's URI and size, if it exists. */
  Uni<Optional<BlobRef>> find(String uri);

  /** Whether any object lies under this prefix. */
  Uni<Boolean> hasAnyUnder(String prefix);

  /** Makes what a task wrote under this prefix durable, and read-only where the store can. */
  Uni<Void> seal(String prefix);

  /** Copies the objects under one prefix to another, without taking them through the heap. */
  Uni<Void> copyUnder(String prefix, String target);

  /**
   * Deletes the objects under this prefix.
   *
   * @param keep gets each path relative to the prefix. If it keeps an object, it must also keep the
   *     folders above it
   */
  Uni<Void> deleteUnder(String prefix, Predicate<String> keep);
}
