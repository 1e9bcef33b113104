package turboprop.runtime.blob.azure;

import static turboprop.runtime.blob.bucket.BucketStore.MAX_CONNECTIONS;
import static turboprop.runtime.blob.bucket.BucketStore.MAX_IDLE;
import static turboprop.runtime.blob.bucket.BucketStore.TIMEOUT;

import com.azure.core.credential.TokenCredential;
import com.azure.core.http.HttpClient;
import com.azure.core.http.netty.NettyAsyncHttpClientBuilder;
import com.azure.identity.DefaultAzureCredentialBuilder;
import com.azure.storage.blob.BlobServiceClient;
import com.azure.storage.blob.BlobServiceClientBuilder;
import com.azure.storage.blob.BlobServiceVersion;
import com.azure.storage.common.StorageSharedKeyCredential;
import com.azure.storage.common.policy.RequestRetryOptions;
import com.azure.storage.common.policy.RetryPolicyType;
import java.time.Duration;
import reactor.netty.resources.ConnectionProvider;

/** Builds Microsoft's clients. Only default credentials ever ask a metadata service. */
final class AzureClients {
  static final int MAX_ATTEMPTS = 3;

  /** The client's newest version reaches some regions and clouds late. */
  private static final BlobServiceVersion VERSION = BlobServiceVersion.V2025_01_05;

  static {
    // The client takes the version of its signatures only from this property, and reads it once.
    System.getProperties().putIfAbsent("AZURE_STORAGE_SAS_SERVICE_VERSION", VERSION.getVersion());
  }

  /** Shared, and its threads are daemons. */
  private static final HttpClient HTTP =
      new NettyAsyncHttpClientBuilder()
          .connectionProvider(
              ConnectionProvider.builder("blob-store")
                  .maxConnections(MAX_CONNECTIONS)
                  .maxIdleTime(MAX_IDLE)
                  .build())
          .connectTimeout(TIMEOUT)
          .writeTimeout(TIMEOUT)
          .responseTimeout(TIMEOUT)
          .readTimeout(TIMEOUT)
          .build();

  private AzureClients() {}

  static BlobServiceClient client(AzureAccess access) {
    BlobServiceClientBuilder builder = builder().endpoint(access.endpoint().toString());
    return access.key().isPresent()
        ? builder
            .credential(new StorageSharedKeyCredential(access.host().account(), access.key().get()))
            .buildClient()
        : builder.credential(defaultCredential()).buildClient();
  }

  /** It lacks the address and the credentials. */
  static BlobServiceClientBuilder builder() {
    return new BlobServiceClientBuilder()
        .httpClient(HTTP)
        .serviceVersion(VERSION)
        .retryOptions(
            new RequestRetryOptions(
                RetryPolicyType.EXPONENTIAL,
                MAX_ATTEMPTS,
                null,
                Duration.ofMillis(200),
                Duration.ofSeconds(2),
                null));
  }

  static HttpClient http() {
    return HTTP;
  }

  /** It looks for credentials at the first request. */
  static TokenCredential defaultCredential() {
    return new DefaultAzureCredentialBuilder().httpClient(HTTP).build();
  }
}
