package turboprop.runtime.blob.provider;

import jakarta.enterprise.inject.Produces;
import jakarta.inject.Singleton;
import java.util.Optional;
import turboprop.runtime.blob.BlobStore;
import turboprop.runtime.blob.BlobStoreUnavailable;
import turboprop.runtime.blob.folder.FolderBlobStore;
import turboprop.runtime.blob.s3.S3BlobStore;
import turboprop.runtime.blob.s3.S3Settings;
import turboprop.runtime.config.Configuration;
import turboprop.runtime.config.PlatformSettings;

@Singleton
class StoreBeans {
  /** Never closed: services still write while they stop, and its idle threads end by themselves. */
  @Produces
  @Singleton
  BlobStore blobStore(PlatformSettings settings, Configuration configuration) {
    Optional<S3Settings> bucket = S3Settings.read(configuration);
    if (bucket.isPresent()) {
      return new S3BlobStore(bucket.get());
    }
    try {
      return new FolderBlobStore(settings.storagePath());
    } catch (BlobStoreUnavailable e) {
      throw configuration.root().invalid("turboprop.storage.path", String.valueOf(e.getMessage()));
    }
  }
}
