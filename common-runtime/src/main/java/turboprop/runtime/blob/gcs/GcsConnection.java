package turboprop.runtime.blob.gcs;

import static java.nio.charset.StandardCharsets.UTF_8;
import static turboprop.runtime.blob.bucket.BucketStore.TIMEOUT;

import com.google.api.gax.retrying.RetrySettings;
import com.google.auth.http.HttpTransportFactory;
import com.google.auth.oauth2.GoogleCredentials;
import com.google.auth.oauth2.ServiceAccountCredentials;
import com.google.cloud.NoCredentials;
import com.google.cloud.http.HttpTransportOptions;
import com.google.cloud.storage.Storage;
import com.google.cloud.storage.StorageOptions;
import com.google.cloud.storage.StorageRetryStrategy;
import com.google.common.base.Suppliers;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.time.Duration;
import java.util.function.Supplier;

/**
 * Google's client and its credentials. Each is made on first use, which may block and may fail. The
 * next use then tries again. Only default credentials ever ask a metadata service.
 */
final class GcsConnection {
  private static final HttpTransportFactory TRANSPORT = () -> GcsTransport.SHARED;

  private static final RetrySettings RETRIES =
      RetrySettings.newBuilder()
          .setMaxAttempts(3)
          .setInitialRetryDelayDuration(Duration.ofMillis(500))
          .setRetryDelayMultiplier(2)
          .setMaxRetryDelayDuration(Duration.ofSeconds(2))
          .build();

  private final GcsAccess access;
  private final Supplier<GoogleCredentials> credentials = Suppliers.memoize(this::findCredentials);
  private final Supplier<Storage> storage = Suppliers.memoize(this::newStorage);

  GcsConnection(GcsAccess access) {
    this.access = access;
  }

  GcsAccess access() {
    return access;
  }

  GoogleCredentials credentials() {
    return credentials.get();
  }

  Storage storage() {
    return storage.get();
  }

  private GoogleCredentials findCredentials() {
    try {
      if (access.key().isPresent()) {
        var text = new ByteArrayInputStream(access.key().get().getBytes(UTF_8));
        return ServiceAccountCredentials.fromStream(text, TRANSPORT);
      }
      if (access.isAnonymous()) {
        throw new IllegalStateException("an http endpoint needs a key in storage.stow.config.json");
      }
      return GoogleCredentials.getApplicationDefault(TRANSPORT);
    } catch (IOException e) {
      throw new UncheckedIOException(e.getMessage(), e);
    }
  }

  private Storage newStorage() {
    int timeout = Math.toIntExact(TIMEOUT.toMillis());
    return StorageOptions.http()
        .setHost(access.endpoint().toString())
        // No call on objects uses the project. Without one, the client would search for it.
        .setProjectId(access.project().orElse("none"))
        .setCredentials(
            access.isAnonymous()
                ? NoCredentials.getInstance()
                : credentials().createScoped(access.scopes()))
        .setTransportOptions(
            HttpTransportOptions.newBuilder()
                .setHttpTransportFactory(TRANSPORT)
                .setConnectTimeout(timeout)
                .setReadTimeout(timeout)
                .build())
        // Writing the same content again does no harm, so writes are retried like reads.
        .setStorageRetryStrategy(StorageRetryStrategy.getUniformStorageRetryStrategy())
        .setRetrySettings(RETRIES)
        .build()
        .getService();
  }
}
