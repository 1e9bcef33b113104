package turboprop.runtime.blob.azure;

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

public final class AzureProvider implements StoreProvider {
  @Override
  public String label() {
    return "Azure Blob Storage";
  }

  @Override
  public Optional<String> stowKind() {
    return Optional.of("azure");
  }

  @Override
  public Supplier<BlobStore> read(Configuration configuration) {
    Section storage = configuration.section("storage");
    AzureSettings settings = AzureSettings.of(storage);
    return () -> {
      ClientLibrary.require("com.azure.storage.blob.BlobClient", label(), storage);
      return AzureBlobStore.open(settings);
    };
  }

  /**
   * flytekit would pass metadata with each file that it stores. Older releases of its library for
   * Azure, adlfs, drop the metadata, and newer ones fail the upload.
   */
  @Override
  public Map<String, String> taskVariables() {
    return Map.of("FLYTE_PERSISTENCE_ATTACH_EXECUTION_METADATA", "false");
  }

  @Override
  public boolean handles(String uri) {
    return AzureUri.parse(uri).isPresent();
  }

  @Override
  public PodTransfer podTransfer(Map<String, String> environment) {
    return new BucketPodTransfer(new AzureTaskAccess(environment)::connect);
  }

  @Override
  public boolean needsVariable(String name) {
    return name.matches("(FLYTE_)?AZURE_.*");
  }
}
