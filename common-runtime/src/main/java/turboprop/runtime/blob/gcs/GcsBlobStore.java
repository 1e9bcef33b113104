package turboprop.runtime.blob.gcs;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import com.google.cloud.storage.StorageException;
import com.google.common.base.Throwables;
import com.google.protobuf.ByteString;
import io.smallrye.mutiny.Uni;
import java.time.Duration;
import java.util.Optional;
import turboprop.runtime.blob.CallerContext;
import turboprop.runtime.blob.DownloadSigner;
import turboprop.runtime.blob.UploadSigner;
import turboprop.runtime.blob.bucket.BlockingBucketStore;

/** A bucket of Google Cloud Storage. URIs are {@code gs://bucket/key}. */
final class GcsBlobStore extends BlockingBucketStore {
  /** Google refuses to replace an object more often, and a log's last page would be. */
  private static final Duration WRITE_INTERVAL = Duration.ofSeconds(1);

  private static final int MAX_REMEMBERED = 10_000;

  private final GcsUrlSigner signer;

  /** When each recently written object may be written again, by {@link System#nanoTime}. */
  private final Cache<String, Long> writableAt =
      Caffeine.newBuilder()
          .executor(Runnable::run)
          .expireAfterWrite(WRITE_INTERVAL)
          .maximumSize(MAX_REMEMBERED)
          .build();

  GcsBlobStore(GcsSettings settings) {
    super(
        GcsProvider.SCHEME + settings.bucket(),
        new GcsBucket(new GcsConnection(settings.own()), settings.bucket()));
    this.signer =
        new GcsUrlSigner(this, settings.bucket(), new GcsConnection(settings.forClients()));
  }

  @Override
  public Optional<DownloadSigner> downloadSigner() {
    return Optional.of(signer);
  }

  @Override
  public Optional<UploadSigner> uploadSigner() {
    return Optional.of(signer);
  }

  @Override
  public Uni<Void> write(String uri, ByteString content) {
    return Uni.createFrom()
        .<Void>deferred(() -> untilWritable(uri))
        .chain(() -> super.write(uri, content))
        .invoke(() -> writableAt.put(uri, System.nanoTime() + WRITE_INTERVAL.toNanos()));
  }

  @Override
  protected String reason(Throwable failure) {
    for (Throwable cause : Throwables.getCausalChain(failure)) {
      if (cause instanceof StorageException refusal && refusal.getCode() > 0) {
        return "%s (status %d)"
            .formatted(super.reason(refusal).replaceAll("\\s+", " "), refusal.getCode());
      }
    }
    return super.reason(failure);
  }

  private Uni<Void> untilWritable(String uri) {
    Long at = writableAt.getIfPresent(uri);
    long nanos = at == null ? 0 : at - System.nanoTime();
    Uni<Void> now = Uni.createFrom().voidItem();
    return nanos <= 0
        ? now
        : CallerContext.answering(now.onItem().delayIt().by(Duration.ofNanos(nanos).plusMillis(1)));
  }
}
