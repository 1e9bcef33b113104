package turboprop.runtime.blob.s3;

import java.util.Map;
import java.util.Optional;
import java.util.function.Supplier;
import turboprop.runtime.blob.BlobStore;
import turboprop.runtime.blob.PodTransfer;
import turboprop.runtime.blob.StoreProvider;
import turboprop.runtime.config.Configuration;

public final class S3Provider implements StoreProvider {
  static final String SCHEME = "s3://";

  @Override
  public String label() {
    return "S3";
  }

  @Override
  public Optional<String> stowKind() {
    return Optional.of("s3");
  }

  @Override
  public Supplier<BlobStore> read(Configuration configuration) {
    S3Settings settings = S3Settings.of(configuration.section("storage"), System.getenv());
    return () -> new S3BlobStore(settings);
  }

  @Override
  public boolean handles(String uri) {
    return uri.startsWith(SCHEME);
  }

  @Override
  public PodTransfer podTransfer(Map<String, String> environment) {
    return new S3PodTransfer(environment);
  }

  @Override
  public boolean needsVariable(String name) {
    return name.matches("(FLYTE_)?AWS_.*");
  }
}
