package turboprop.runtime.blob.azure;

import static org.assertj.core.api.Assertions.assertThatCode;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Making a client sends no request. */
class AzureTaskAccessTest {
  private final AzureTaskAccess access =
      new AzureTaskAccess(
          Map.of("AZURE_STORAGE_ACCOUNT_NAME", "one", "AZURE_STORAGE_SAS_TOKEN", "sig=abc"));

  @ParameterizedTest
  @ValueSource(
      strings = {
        "data@one.dfs.elsewhere.invalid",
        "data@one.blob.core.windows.net.invalid",
        "data@two.dfs.elsewhere.invalid"
      })
  void aUriCannotLeadTheCredentialsToAnotherDomain(String authority) {
    assertThatThrownBy(() -> access.connect(authority))
        .isInstanceOf(IllegalArgumentException.class)
        .hasMessageContaining(".invalid is in none of Azure's clouds");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "data",
        "data@one.dfs.core.windows.net",
        "data@one.blob.core.chinacloudapi.cn",
        "data@one.dfs.core.usgovcloudapi.net"
      })
  void eachOfAzuresCloudsIsAccepted(String authority) {
    assertThatCode(() -> access.connect(authority)).doesNotThrowAnyException();
  }

  @Test
  void aConnectionStringMayNameAnotherDomain() {
    var own =
        new AzureTaskAccess(
            Map.of(
                "AZURE_STORAGE_CONNECTION_STRING",
                "DefaultEndpointsProtocol=https;AccountName=one;AccountKey=a2V5;EndpointSuffix=stack.invalid"));

    assertThatCode(() -> own.connect("data@one.dfs.stack.invalid")).doesNotThrowAnyException();
  }
}
