package turboprop.runtime.blob;

import jakarta.enterprise.inject.Produces;
import jakarta.inject.Singleton;
import java.util.Optional;
import turboprop.runtime.config.Configuration;
import turboprop.runtime.config.PlatformSettings;

@Singleton
class BlobStoreBean {
  /** Never closed: services still write while they stop, and its idle threads end by themselves. */
  @Produces
  @Singleton
  BlobStore blobStore(PlatformSettings settings, Configuration configuration) {
    Optional<S3Settings> bucket = S3Settings.read(configuration);
    if (bucket.isPresent()) {
      return new S3BlobStore(bucket.get());
    }
    try {
      return new LocalBlobStore(settings.storagePath());
    } catch (BlobStoreUnavailable e) {
      throw configuration.root().invalid("turboprop.storage.path", String.valueOf(e.getMessage()));
    }
  }
}
