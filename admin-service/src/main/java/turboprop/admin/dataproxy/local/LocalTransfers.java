package turboprop.admin.dataproxy.local;

import com.google.protobuf.ByteString;
import io.smallrye.mutiny.Uni;
import io.vertx.mutiny.core.Vertx;
import jakarta.inject.Singleton;
import java.nio.file.Path;
import java.time.Instant;
import java.util.HexFormat;
import java.util.Optional;
import turboprop.admin.api.InvalidRequest;
import turboprop.admin.dataproxy.Transfers;
import turboprop.runtime.blob.BlobStore;

@Singleton
final class LocalTransfers implements Transfers {
  private final BlobStore store;
  private final SigningKey key;
  private final Vertx vertx;

  LocalTransfers(BlobStore store, SigningKey key, Vertx vertx) {
    this.store = store;
    this.key = key;
    this.vertx = vertx;
  }

  @Override
  public String uploadUrl(String uri, ByteString md5, Instant expiry, String origin) {
    String hex = HexFormat.of().formatHex(md5.toByteArray());
    return origin + new Grant("PUT", keyOf(uri), hex, expiry.getEpochSecond()).sign(key.mac());
  }

  @Override
  public String downloadUrl(String uri, Instant expiry, String origin) {
    return origin + new Grant("GET", keyOf(uri), "", expiry.getEpochSecond()).sign(key.mac());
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
                            : Optional.of(ByteString.fromHex(Draft.md5Of(Path.of(uri)))),
                    false));
  }

  private String keyOf(String uri) {
    return Path.of(store.root()).relativize(Path.of(uri).normalize()).toString();
  }
}
