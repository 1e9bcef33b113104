package turboprop.runtime.blob.azure;

import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * A URI as Flyte writes it, {@code abfs://container/key}, or as Hadoop and Spark do, {@code
 * abfss://container@account.dfs.core.windows.net/key}. Either form may have either scheme.
 */
record AzureUri(String container, Optional<AzureUri.AccountHost> host, String key) {
  static final String SCHEME = "abfs://";

  private static final Pattern FORM =
      Pattern.compile(
          "abfss?://([^/@]+)(?:@([a-z0-9]+)\\.(?:dfs|blob)\\.([a-z0-9.-]+))?(?:/(.*))?",
          Pattern.DOTALL);

  /**
   * @param suffix the cloud's domain, such as {@code core.windows.net}
   */
  record AccountHost(String account, String suffix) {
    static final String PUBLIC_CLOUD = "core.windows.net";

    String endpoint() {
      return "https://%s.blob.%s".formatted(account, suffix);
    }
  }

  static Optional<AzureUri> parse(String uri) {
    Matcher parts = FORM.matcher(uri);
    if (!parts.matches()) {
      return Optional.empty();
    }
    return Optional.of(
        new AzureUri(
            parts.group(1),
            Optional.ofNullable(parts.group(2)).map(name -> new AccountHost(name, parts.group(3))),
            Optional.ofNullable(parts.group(4)).orElse("")));
  }

  boolean isIn(String otherContainer, AccountHost account) {
    return container.equals(otherContainer) && host.map(account::equals).orElse(true);
  }
}
