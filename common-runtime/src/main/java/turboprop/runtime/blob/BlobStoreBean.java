package turboprop.runtime.blob;

import jakarta.enterprise.inject.Produces;
import jakarta.inject.Singleton;
import turboprop.runtime.config.Configuration;
import turboprop.runtime.config.PlatformSettings;

@Singleton
class BlobStoreBean {
  /** Never closed: services still write while they stop, and its idle threads end by themselves. */
  @Produces
  @Singleton
  BlobStore blobStore(PlatformSettings settings, Configuration configuration) {
    try {
      return new LocalBlobStore(settings.storagePath());
    } catch (BlobStoreUnavailable e) {
      throw configuration.root().invalid("turboprop.storage.path", String.valueOf(e.getMessage()));
    }
  }
}
