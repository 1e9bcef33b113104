package turboprop.admin.read.data;

import com.google.protobuf.ByteString;
import io.smallrye.mutiny.Uni;
import io.vertx.mutiny.core.Vertx;
import jakarta.enterprise.inject.Typed;
import jakarta.inject.Singleton;
import java.nio.file.Path;
import java.time.Instant;
import java.util.HexFormat;
import java.util.Map;
import java.util.Optional;
import turboprop.admin.base.error.InvalidRequest;
import turboprop.admin.base.signing.SigningKey;
import turboprop.runtime.blob.BlobStore;
import turboprop.runtime.blob.s3.S3BlobStore;

@Singleton
@Typed(AdminUrlSigner.class)
public final class AdminUrlSigner implements Transfers {
  private final BlobStore store;
  private final SigningKey key;
  private final Vertx vertx;

  AdminUrlSigner(BlobStore store, SigningKey key, Vertx vertx) {
    this.store = store;
    this.key = key;
    this.vertx = vertx;
  }

  /** Admin itself serves a page, such as a deck, because a bucket cannot put it in a sandbox. */
  public static boolean isPage(String uri) {
    return uri.endsWith(".html");
  }

  @Override
  public Uni<String> uploadUrl(
      String uri, ByteString md5, Map<String, String> headers, Instant expiry, String origin) {
    String hex = HexFormat.of().formatHex(md5.toByteArray());
    return url(origin, new UrlGrant("PUT", keyOf(uri), hex, expiry.getEpochSecond()));
  }

  @Override
  public Uni<String> downloadUrl(String uri, Instant expiry, String origin) {
    return url(origin, new UrlGrant("GET", keyOf(uri), "", expiry.getEpochSecond()));
  }

  @Override
  public Map<String, String> md5Headers(ByteString md5) {
    return Map.of();
  }

  @Override
  public Uni<Optional<ByteString>> md5Of(String uri) {
    return store
        .find(uri)
        .onFailure(IllegalArgumentException.class)
        .transform(outside -> new InvalidRequest(String.valueOf(outside.getMessage())))
        .chain(
            found ->
                vertx.executeBlocking(
                    () ->
                        found.isEmpty()
                            ? Optional.empty()
                            : Optional.of(ByteString.fromHex(StagedUpload.md5Of(Path.of(uri)))),
                    false));
  }

  private Uni<String> url(String origin, UrlGrant grant) {
    return Uni.createFrom().item(origin + grant.sign(key.mac()));
  }

  private String keyOf(String uri) {
    return store instanceof S3BlobStore bucket
        ? bucket.keyOf(uri)
        : Path.of(store.root()).relativize(Path.of(uri).normalize()).toString();
  }
}
