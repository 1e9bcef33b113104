package turboprop.runtime.blob;

import io.smallrye.mutiny.Uni;
import java.time.Instant;

/** Signs the URLs with which clients download a store's objects. It does not block. */
public interface DownloadSigner {
  Uni<ExpiringUrl> downloadUrl(String uri, Instant expiry);
}
