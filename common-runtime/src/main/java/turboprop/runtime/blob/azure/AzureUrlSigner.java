package turboprop.runtime.blob.azure;

import static java.time.ZoneOffset.UTC;

import com.azure.storage.blob.BlobClient;
import com.azure.storage.blob.BlobServiceClient;
import com.azure.storage.blob.models.UserDelegationKey;
import com.azure.storage.blob.sas.BlobSasPermission;
import com.azure.storage.blob.sas.BlobServiceSasSignatureValues;
import com.azure.storage.common.sas.SasProtocol;
import com.google.common.collect.Comparators;
import io.smallrye.mutiny.Uni;
import java.time.Duration;
import java.time.Instant;
import org.jspecify.annotations.Nullable;
import turboprop.runtime.blob.DownloadSigner;
import turboprop.runtime.blob.ExpiringUrl;

/**
 * Signs a shared access signature that reads one blob: with the account's key or, without one, with
 * a user delegation key.
 */
final class AzureUrlSigner implements DownloadSigner {
  private static final Duration CLOCK_SKEW = Duration.ofMinutes(15);
  private static final Duration LONGEST_KEY = Duration.ofDays(7).minus(CLOCK_SKEW);

  /** A delegation key lasts this much longer than its first URL, so that others can reuse it. */
  private static final Duration KEY_REUSE = Duration.ofHours(1);

  private final AzureBlobStore store;
  private final AzureSettings settings;
  private final BlobServiceClient service;
  private volatile @Nullable UserDelegationKey delegation;

  AzureUrlSigner(AzureBlobStore store, AzureSettings settings, BlobServiceClient service) {
    this.store = store;
    this.settings = settings;
    this.service = service;
  }

  @Override
  public Uni<ExpiringUrl> downloadUrl(String uri, Instant expiry) {
    return store.call("sign a URL for", uri, key -> sign(key, expiry));
  }

  private ExpiringUrl sign(String key, Instant asked) {
    BlobClient blob = service.getBlobContainerClient(settings.container()).getBlobClient(key);
    String url = blob.getBlobUrl() + "?";
    if (settings.forClients().key().isPresent()) {
      return new ExpiringUrl(url + blob.generateSas(readUntil(asked)), asked);
    }
    UserDelegationKey signingKey = keyUntil(asked);
    Instant expiry = Comparators.min(asked, signingKey.getSignedExpiry().toInstant());
    return new ExpiringUrl(
        url + blob.generateUserDelegationSas(readUntil(expiry), signingKey), expiry);
  }

  /** As with S3, browsers must never render the object, whatever type it was uploaded with. */
  private BlobServiceSasSignatureValues readUntil(Instant expiry) {
    boolean hasTls = settings.forClients().endpoint().getScheme().equals("https");
    return new BlobServiceSasSignatureValues(
            expiry.atOffset(UTC), new BlobSasPermission().setReadPermission(true))
        .setProtocol(hasTls ? SasProtocol.HTTPS_ONLY : SasProtocol.HTTPS_HTTP)
        .setContentType("application/octet-stream");
  }

  private UserDelegationKey keyUntil(Instant expiry) {
    UserDelegationKey key = delegation;
    if (key == null || key.getSignedExpiry().toInstant().isBefore(expiry)) {
      Instant now = Instant.now();
      Instant end = Comparators.min(expiry.plus(KEY_REUSE), now.plus(LONGEST_KEY));
      key = service.getUserDelegationKey(now.minus(CLOCK_SKEW).atOffset(UTC), end.atOffset(UTC));
      delegation = key;
    }
    return key;
  }
}
