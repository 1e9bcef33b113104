package turboprop.runtime.blob.azure;

import java.net.URI;
import java.util.Optional;
import turboprop.runtime.blob.azure.AzureUri.AccountHost;

/**
 * The address and credentials for a storage account. It uses no class of Microsoft's client.
 *
 * @param key the account's key, or empty for Azure's default credentials
 */
record AzureAccess(AccountHost host, URI endpoint, Optional<String> key) {
  /** Leaves out the key. */
  @Override
  public String toString() {
    return endpoint.toString();
  }
}
