package turboprop.runtime.blob.gcs;

import java.util.Map;
import java.util.Optional;
import java.util.function.Supplier;
import turboprop.runtime.blob.BlobStore;
import turboprop.runtime.blob.PodTransfer;
import turboprop.runtime.blob.StoreProvider;
import turboprop.runtime.blob.bucket.BucketPodTransfer;
import turboprop.runtime.blob.bucket.ClientLibrary;
import turboprop.runtime.config.Configuration;
import turboprop.runtime.config.Section;

public final class GcsProvider implements StoreProvider {
  static final String SCHEME = "gs://";

  @Override
  public String label() {
    return "Google Cloud Storage";
  }

  @Override
  public Optional<String> stowKind() {
    return Optional.of("google");
  }

  @Override
  public Supplier<BlobStore> read(Configuration configuration) {
    Section storage = configuration.section("storage");
    GcsSettings settings = GcsSettings.of(storage);
    return () -> {
      ClientLibrary.require("com.google.cloud.storage.Storage", label(), storage);
      return new GcsBlobStore(settings);
    };
  }

  @Override
  public boolean handles(String uri) {
    return uri.startsWith(SCHEME);
  }

  @Override
  public PodTransfer podTransfer(Map<String, String> environment) {
    var connection = new GcsConnection(GcsAccess.ofTask(environment));
    return new BucketPodTransfer(bucket -> new GcsBucket(connection, bucket));
  }

  @Override
  public boolean needsVariable(String name) {
    return name.matches("(GOOGLE|GCE|CLOUDSDK)_.*|STORAGE_EMULATOR_HOST|NO_GCE_CHECK");
  }
}
