package turboprop.runtime.blob.folder;

import java.nio.file.Path;
import java.util.Map;
import java.util.Optional;
import java.util.function.Supplier;
import turboprop.runtime.blob.BlobStore;
import turboprop.runtime.blob.BlobStoreUnavailable;
import turboprop.runtime.blob.PodTransfer;
import turboprop.runtime.blob.StoreProvider;
import turboprop.runtime.config.Configuration;
import turboprop.runtime.config.PlatformSettings;

public final class FolderProvider implements StoreProvider {
  @Override
  public String label() {
    return "a mounted folder";
  }

  @Override
  public Optional<String> stowKind() {
    return Optional.empty();
  }

  @Override
  public Supplier<BlobStore> read(Configuration configuration) {
    Path root = PlatformSettings.read(configuration).storagePath();
    return () -> {
      try {
        return new FolderBlobStore(root);
      } catch (BlobStoreUnavailable e) {
        throw configuration
            .root()
            .invalid("turboprop.storage.path", String.valueOf(e.getMessage()));
      }
    };
  }

  @Override
  public boolean handles(String uri) {
    return uri.startsWith("/") || uri.startsWith("file:///");
  }

  @Override
  public PodTransfer podTransfer(Map<String, String> environment) {
    return new FolderPodTransfer();
  }

  @Override
  public boolean needsVariable(String name) {
    return false;
  }
}
