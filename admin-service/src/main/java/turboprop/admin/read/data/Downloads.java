package turboprop.admin.read.data;

import com.google.protobuf.Duration;
import io.smallrye.mutiny.Uni;
import jakarta.inject.Singleton;
import turboprop.admin.base.api.Caller;
import turboprop.admin.base.error.InvalidRequest;
import turboprop.runtime.blob.BlobStore;
import turboprop.runtime.blob.DownloadSigner;
import turboprop.runtime.config.Configuration;

/** Signs download URLs, only for objects that are in the blob store. */
@Singleton
public final class Downloads {
  private final BlobStore store;
  private final UrlSigners signers;
  private final DataProxySettings settings;

  Downloads(BlobStore store, UrlSigners signers, Configuration configuration) {
    this.store = store;
    this.signers = signers;
    this.settings = DataProxySettings.read(configuration);
  }

  /** An {@code expiresIn} of zero means the longest lifetime allowed. */
  public Uni<SignedUrl> sign(String nativeUrl, Duration expiresIn, Caller caller) {
    DownloadSigner signer =
        BlobRoutes.isPage(nativeUrl) ? signers.throughAdmin(caller) : signers.forDownloads(caller);
    return sign(signer, nativeUrl, expiresIn);
  }

  /**
   * Always a URL on admin, because those have no query string. flytekit takes a question mark for a
   * wildcard, and saves the object in a folder where it expects the file.
   */
  public Uni<SignedUrl> signWithoutQuery(String nativeUrl, Caller caller) {
    return sign(signers.throughAdmin(caller), nativeUrl, Duration.getDefaultInstance());
  }

  private Uni<SignedUrl> sign(DownloadSigner signer, String nativeUrl, Duration expiresIn) {
    // A bucket may have several forms of URI. A folder has only the one that starts with its root.
    boolean isKnownForm =
        store.downloadSigner().isPresent() || nativeUrl.startsWith(store.root() + "/");
    if (!isKnownForm || !store.contains(nativeUrl)) {
      throw new InvalidRequest(
          "Cannot sign a download of '%s': it is not in the blob store".formatted(nativeUrl));
    }
    var expiry = SignedUrl.expiry(expiresIn, settings.downloadExpiry());
    return signer.downloadUrl(nativeUrl, expiry).map(SignedUrl::new);
  }
}
