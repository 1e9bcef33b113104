package turboprop.runtime.blob.azure;

import static turboprop.runtime.config.ValueParsers.matching;

import java.net.URI;
import java.util.Base64;
import java.util.Optional;
import turboprop.runtime.blob.azure.AzureUri.AccountHost;
import turboprop.runtime.blob.bucket.StowConfig;
import turboprop.runtime.config.Section;
import turboprop.runtime.config.ValueParsers;

/**
 * The container in Flyte's {@code storage} section, and how services and signed URLs reach it.
 *
 * @param uploadConcurrency how many blocks of one upload are sent at once
 */
record AzureSettings(
    String container, AzureAccess own, AzureAccess forClients, int uploadConcurrency) {
  static final int DEFAULT_CONCURRENCY = 4;

  /** The names that begin with "config" are those that the flyte-binary chart writes. */
  static AzureSettings of(Section storage) {
    String container = storage.requiredString("container");
    if (!container.matches("(?=.{3,63}$)[a-z0-9]+(-[a-z0-9]+)*")) {
      throw storage.invalid(
          "container", "must be a container's bare name, got '" + container + "'");
    }
    StowConfig own = StowConfig.forServices(storage);
    return new AzureSettings(
        container,
        access(own, storage),
        access(StowConfig.forSignedUrls(storage), storage),
        own.value(
                text -> ValueParsers.integer(text, 0, 64),
                "upload_concurrency",
                "configUploadConcurrency")
            .filter(blocks -> blocks > 0)
            .orElse(DEFAULT_CONCURRENCY));
  }

  private static AzureAccess access(StowConfig config, Section storage) {
    var host =
        new AccountHost(
            config
                .value(matching("[a-z0-9][a-z0-9-]{1,62}", "a storage account's name"), "account")
                .orElseThrow(() -> storage.invalid("stow.config.account", "must be set")),
            config
                .value(
                    matching("[a-z0-9-]+(\\.[a-z0-9-]+)+", "a domain such as core.windows.net"),
                    "domain_suffix",
                    "base_url",
                    "configDomainSuffix")
                .orElse(AccountHost.PUBLIC_CLOUD));
    URI endpoint = config.endpoint().orElseGet(() -> URI.create(host.endpoint()));
    Optional<String> key = config.secret(AzureSettings::checkedKey, "key");
    if (key.isEmpty() && !endpoint.getScheme().equals("https")) {
      throw storage.invalid("stow.config.key", "must be set, as no token is sent over http");
    }
    return new AzureAccess(host, endpoint, key);
  }

  /** The error quotes nothing, as the text is a secret. */
  private static String checkedKey(String text) {
    try {
      var unused = Base64.getDecoder().decode(text);
      return text;
    } catch (IllegalArgumentException e) {
      throw new IllegalArgumentException("must be the account's key, in base64", e);
    }
  }
}
