package turboprop.admin.read.data;

import com.google.protobuf.ByteString;
import io.smallrye.mutiny.Uni;
import io.vertx.mutiny.core.Vertx;
import jakarta.inject.Singleton;
import java.nio.file.Path;
import java.time.Instant;
import java.util.HexFormat;
import java.util.Map;
import java.util.Optional;
import turboprop.admin.base.api.Caller;
import turboprop.admin.base.error.InvalidRequest;
import turboprop.admin.base.signing.SigningKey;
import turboprop.runtime.blob.BlobStore;
import turboprop.runtime.blob.DownloadSigner;
import turboprop.runtime.blob.ExpiringUrl;
import turboprop.runtime.blob.UploadSigner;

/** Chooses where a signed URL leads: to the store's server, or to admin's {@link BlobRoutes}. */
@Singleton
final class UrlSigners {
  private final BlobStore store;
  private final SigningKey key;
  private final Vertx vertx;

  UrlSigners(BlobStore store, SigningKey key, Vertx vertx) {
    this.store = store;
    this.key = key;
    this.vertx = vertx;
  }

  /** For URLs of the store's server, or of admin if the store has no server. */
  DownloadSigner forDownloads(Caller caller) {
    return store.downloadSigner().orElseGet(() -> throughAdmin(caller));
  }

  /** For URLs of the store's server, or of admin if clients cannot upload to the store. */
  UploadSigner forUploads(Caller caller) {
    return store.uploadSigner().orElseGet(() -> new AdminUrlSigner(caller.origin()));
  }

  /** For URLs under the address at which this caller reached admin. */
  DownloadSigner throughAdmin(Caller caller) {
    return new AdminUrlSigner(caller.origin());
  }

  private final class AdminUrlSigner implements DownloadSigner, UploadSigner {
    private final String origin;

    AdminUrlSigner(String origin) {
      this.origin = origin;
    }

    @Override
    public Uni<ExpiringUrl> uploadUrl(
        String uri, ByteString md5, Map<String, String> headers, Instant expiry) {
      return url("PUT", uri, HexFormat.of().formatHex(md5.toByteArray()), expiry);
    }

    @Override
    public Uni<ExpiringUrl> downloadUrl(String uri, Instant expiry) {
      return url("GET", uri, "", expiry);
    }

    @Override
    public Map<String, String> md5Headers(ByteString md5) {
      return Map.of();
    }

    @Override
    public Uni<Optional<ByteString>> md5Of(String uri) {
      return store.uploadRelay().map(relay -> relay.md5Of(uri)).orElseGet(() -> md5OfFile(uri));
    }

    private Uni<Optional<ByteString>> md5OfFile(String uri) {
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

    private Uni<ExpiringUrl> url(String method, String uri, String md5, Instant expiry) {
      var grant = new UrlGrant(method, store.keyOf(uri), md5, expiry.getEpochSecond());
      return Uni.createFrom().item(new ExpiringUrl(origin + grant.sign(key.mac()), expiry));
    }
  }
}
