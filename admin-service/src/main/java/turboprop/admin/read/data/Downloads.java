package turboprop.admin.read.data;

import com.google.protobuf.Duration;
import io.smallrye.mutiny.Uni;
import jakarta.inject.Singleton;
import turboprop.admin.base.api.Caller;
import turboprop.admin.base.error.InvalidRequest;
import turboprop.runtime.blob.BlobStore;
import turboprop.runtime.config.Configuration;

/** Signs URLs from which a client can get an object, and only one in the blob store. */
@Singleton
public final class Downloads {
  private final BlobStore store;
  private final Transfers transfers;
  private final AdminUrlSigner own;
  private final DataProxySettings settings;

  Downloads(BlobStore store, Transfers transfers, AdminUrlSigner own, Configuration configuration) {
    this.store = store;
    this.transfers = transfers;
    this.own = own;
    this.settings = DataProxySettings.read(configuration);
  }

  /** An {@code expiresIn} of zero means the longest lifetime allowed. */
  public Uni<SignedUrl> sign(String nativeUrl, Duration expiresIn, Caller caller) {
    return sign(AdminUrlSigner.isPage(nativeUrl) ? own : transfers, nativeUrl, expiresIn, caller);
  }

  /**
   * A URL of admin's own, whatever the store, and so one without a query. flytekit takes a question
   * mark for a wildcard, and saves the object in a folder where it expects the file.
   */
  public Uni<SignedUrl> signWithoutQuery(String nativeUrl, Caller caller) {
    return sign(own, nativeUrl, Duration.getDefaultInstance(), caller);
  }

  private Uni<SignedUrl> sign(
      Transfers signer, String nativeUrl, Duration expiresIn, Caller caller) {
    if (!nativeUrl.startsWith(store.root() + "/") || !store.contains(nativeUrl)) {
      throw new InvalidRequest(
          "Cannot sign a download of '%s': it is not in the blob store".formatted(nativeUrl));
    }
    var expiry = SignedUrl.expiry(expiresIn, settings.downloadExpiry());
    return signer
        .downloadUrl(nativeUrl, expiry, caller.origin())
        .map(url -> new SignedUrl(url, expiry));
  }
}
