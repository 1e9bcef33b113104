package turboprop.runtime.blob.bucket;

import com.google.protobuf.ByteString;
import io.smallrye.mutiny.Uni;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.Arrays;
import java.util.Optional;
import java.util.concurrent.Executor;
import java.util.concurrent.ExecutorService;
import java.util.function.Function;
import turboprop.runtime.blob.BlobNotFound;
import turboprop.runtime.blob.BlobStore;
import turboprop.runtime.blob.BlobStoreUnavailable;
import turboprop.runtime.blob.BlobTooLarge;
import turboprop.runtime.blob.CallerContext;

/**
 * A bucket as the blob store. URIs are {@code scheme://bucket/key}, with the key unescaped.
 *
 * <p>Every error from the server counts as an outage, including wrong credentials and a missing
 * bucket. An operator can fix those, and no execution should fail meanwhile.
 */
public abstract class BucketStore implements BlobStore, AutoCloseable {
  /** A connection on which nothing moves for this long is closed, even in the middle of a body. */
  public static final Duration TIMEOUT = Duration.ofSeconds(10);

  /** Below the timeout, so that a retry never reuses a connection from before the outage. */
  public static final Duration MAX_IDLE = Duration.ofSeconds(5);

  public static final int MAX_CONNECTIONS = 64;

  /** How many requests may wait for a connection, and for how long. */
  public static final int MAX_WAITING = 10_000;

  public static final Duration MAX_WAIT = Duration.ofSeconds(30);

  private static final int MAX_KEY_BYTES = 1024;
  private static final int PART_BYTES = 8 * 1024 * 1024;

  private final String root;
  private final ExecutorService pool;

  /**
   * @param pool where requests start, and may block
   */
  protected BucketStore(String root, ExecutorService pool) {
    this.root = root;
    this.pool = pool;
  }

  @Override
  public final String root() {
    return root;
  }

  @Override
  public final boolean contains(String uri) {
    return keyIn(uri).filter(this::isKey).isPresent();
  }

  @Override
  public final String keyOf(String uri) {
    return keyIn(uri).orElseThrow(() -> notInside("find", uri));
  }

  /** Most objects fit in the first request. Only larger ones cost a request for their size. */
  @Override
  public final Uni<ByteString> read(String uri) {
    return read(uri, 0, PART_BYTES)
        .chain(
            first ->
                first.size() < PART_BYTES ? Uni.createFrom().item(first) : readLarge(uri, first));
  }

  /** An object is durable as soon as it is visible, and a bucket cannot make one read-only. */
  @Override
  public final Uni<Void> seal(String prefix) {
    return contains(prefix) ? Uni.createFrom().voidItem() : outside("seal", prefix);
  }

  @Override
  public void close() {
    pool.shutdown();
  }

  /** Starts a request for the URI's key off the event loop, and treats any failure as an outage. */
  public final <T> Uni<T> run(String action, String uri, Function<String, Uni<T>> request) {
    if (!contains(uri)) {
      return outside(action, uri);
    }
    Uni<T> sent = Uni.createFrom().deferred(() -> request.apply(keyOf(uri)));
    return CallerContext.answering(
        Uni.createFrom()
            .<T>deferred(() -> start(sent))
            .onFailure()
            .transform(
                cause ->
                    new BlobStoreUnavailable(
                        "Cannot %s %s: %s".formatted(action, uri, reason(cause)), cause)));
  }

  /** Subscribes to the request on the pool. */
  protected <T> Uni<T> start(Uni<T> request) {
    return request.runSubscriptionOn(pool);
  }

  /** What follows the bucket in a URI that names this bucket. */
  protected Optional<String> keyIn(String uri) {
    return uri.startsWith(root + "/")
        ? Optional.of(uri.substring(root.length() + 1))
        : Optional.empty();
  }

  /** Servers and proxies disagree on what dots and doubled slashes mean, so those are refused. */
  protected boolean isName(String segment) {
    return !segment.isEmpty() && !segment.equals(".") && !segment.equals("..");
  }

  protected String reason(Throwable failure) {
    return failure.getMessage() == null ? failure.toString() : failure.getMessage();
  }

  protected final Executor pool() {
    return pool;
  }

  protected final <T> Uni<T> outside(String action, String uri) {
    return Uni.createFrom().failure(notInside(action, uri));
  }

  protected static String asFolder(String key) {
    return key.endsWith("/") ? key : key + "/";
  }

  private boolean isKey(String key) {
    String path = key.endsWith("/") ? key.substring(0, key.length() - 1) : key;
    return key.getBytes(StandardCharsets.UTF_8).length <= MAX_KEY_BYTES
        && key.chars().noneMatch(Character::isISOControl)
        && Arrays.stream(path.split("/", -1)).allMatch(this::isName);
  }

  private Uni<ByteString> readLarge(String uri, ByteString first) {
    return find(uri)
        .map(found -> found.orElseThrow(() -> new BlobNotFound(uri)).getSize())
        .invoke(size -> BlobTooLarge.check(uri, size))
        .chain(size -> readOn(uri, first, size));
  }

  private Uni<ByteString> readOn(String uri, ByteString start, long size) {
    if (start.size() >= size) {
      return Uni.createFrom().item(start);
    }
    return read(uri, start.size(), PART_BYTES)
        .chain(
            part ->
                part.isEmpty()
                    ? Uni.createFrom().item(start)
                    : readOn(uri, start.concat(part), size));
  }

  private IllegalArgumentException notInside(String action, String uri) {
    return new IllegalArgumentException(
        "Cannot %s %s: it is not a key in the blob store, %s".formatted(action, uri, root));
  }
}
