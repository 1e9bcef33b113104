package turboprop.runtime.blob.azure;

import com.azure.core.credential.TokenCredential;
import com.azure.identity.ClientSecretCredentialBuilder;
import com.azure.storage.blob.BlobServiceClient;
import com.azure.storage.common.StorageSharedKeyCredential;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import turboprop.runtime.blob.azure.AzureUri.AccountHost;
import turboprop.runtime.blob.bucket.BucketClient;

/** Uses the same credentials as flytekit in that pod: its variables, or else the pod's identity. */
record AzureTaskAccess(Map<String, String> environment) {
  /** Whoever launches a task chooses its inputs' URIs, so no other domain gets its credentials. */
  private static final List<String> CLOUDS =
      List.of(AccountHost.PUBLIC_CLOUD, "core.chinacloudapi.cn", "core.usgovcloudapi.net");

  /**
   * @param authority a container, and perhaps {@code @} and its account's host
   */
  BucketClient connect(String authority) {
    AzureUri uri = AzureUri.parse(AzureUri.SCHEME + authority).orElseThrow();
    return new AzureContainer(
        client(uri).getBlobContainerClient(uri.container()), AzureSettings.DEFAULT_CONCURRENCY);
  }

  private BlobServiceClient client(AzureUri uri) {
    return variable("AZURE_STORAGE_CONNECTION_STRING")
        .map(text -> AzureClients.builder().connectionString(text).buildClient())
        .filter(
            client ->
                uri.host().stream()
                    .allMatch(host -> host.account().equals(client.getAccountName())))
        .orElseGet(() -> clientOf(uri));
  }

  /** A key or a SAS is for the account that the variables name, and is sent to no other. */
  private BlobServiceClient clientOf(AzureUri uri) {
    Optional<String> own =
        variable("FLYTE_AZURE_STORAGE_ACCOUNT_NAME", "AZURE_STORAGE_ACCOUNT_NAME");
    AccountHost host =
        uri.host()
            .or(() -> own.map(name -> new AccountHost(name, AccountHost.PUBLIC_CLOUD)))
            .orElseThrow(
                () ->
                    new IllegalArgumentException(
                        "the account of the container '%s' is unknown: set AZURE_STORAGE_ACCOUNT_NAME for the task"
                            .formatted(uri.container())));
    if (!CLOUDS.contains(host.suffix())) {
      throw new IllegalArgumentException(
          "%.300s is in none of Azure's clouds: set AZURE_STORAGE_CONNECTION_STRING for the task to use it"
              .formatted(host.endpoint()));
    }
    var builder = AzureClients.builder().endpoint(host.endpoint());
    boolean isOwn = own.map(host.account()::equals).orElse(true);
    Optional<String> key = variable("FLYTE_AZURE_STORAGE_ACCOUNT_KEY", "AZURE_STORAGE_ACCOUNT_KEY");
    Optional<String> sas = variable("AZURE_STORAGE_SAS_TOKEN");
    if (isOwn && key.isPresent()) {
      builder.credential(new StorageSharedKeyCredential(host.account(), key.get()));
    } else if (isOwn && sas.isPresent()) {
      builder.sasToken(sas.get());
    } else {
      builder.credential(servicePrincipal().orElseGet(AzureClients::defaultCredential));
    }
    return builder.buildClient();
  }

  private Optional<TokenCredential> servicePrincipal() {
    return variable("FLYTE_AZURE_CLIENT_SECRET", "AZURE_STORAGE_CLIENT_SECRET")
        .map(
            secret ->
                new ClientSecretCredentialBuilder()
                    .httpClient(AzureClients.http())
                    .tenantId(
                        variable("FLYTE_AZURE_TENANT_ID", "AZURE_STORAGE_TENANT_ID").orElse(null))
                    .clientId(
                        variable("FLYTE_AZURE_CLIENT_ID", "AZURE_STORAGE_CLIENT_ID").orElse(null))
                    .clientSecret(secret)
                    .build());
  }

  private Optional<String> variable(String... names) {
    return Stream.of(names)
        .map(name -> environment.getOrDefault(name, ""))
        .filter(value -> !value.isEmpty())
        .findFirst();
  }

  /** Leaves out the variables, which may hold secrets. */
  @Override
  public String toString() {
    return "AzureTaskAccess";
  }
}
