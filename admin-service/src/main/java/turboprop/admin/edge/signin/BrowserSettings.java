package turboprop.admin.edge.signin;

import flyteidl.service.PublicClientAuthConfigResponse;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import turboprop.admin.base.signing.DerivedKeys;
import turboprop.admin.base.signing.KeyFile;
import turboprop.admin.edge.browser.BrowserClient;
import turboprop.admin.edge.oidc.ProviderSettings;
import turboprop.runtime.config.Configuration;
import turboprop.runtime.config.Section;

/**
 * Flyte's section {@code auth.userAuth}: how browsers sign in.
 *
 * @param provider the one whose ID tokens sessions rest on. If it is empty, they rest on access
 *     tokens of the external server
 * @param given has a secret only if the settings name a file for it
 * @param clientSecret empty if the client is the command line's, which has none
 */
record BrowserSettings(
    Optional<ProviderSettings> provider,
    BrowserClient given,
    Optional<KeyFile> clientSecret,
    List<KeyFile> cookieKeys) {

  static BrowserSettings of(
      Configuration configuration,
      ProviderReader providers,
      Optional<ProviderSettings> external,
      PublicClientAuthConfigResponse commandLine) {
    Section user = configuration.section("auth.userAuth");
    Section openId = user.section("openId");
    Optional<String> secret =
        openId.nonEmptyString("clientSecretFile").map(file -> read(openId, file));
    Optional<String> id = openId.nonEmptyString("clientId");
    List<String> scopes = openId.strings("scopes");
    // The command line's client, and one with clientSecretFile, are the external server's.
    boolean isExternalsClient = external.isPresent() && (id.isEmpty() || secret.isPresent());
    Optional<ProviderSettings> provider =
        isExternalsClient ? Optional.empty() : providers.ofPeople();
    if (external.isEmpty() && provider.isEmpty()) {
      throw openId.invalid(
          "baseUrl",
          "must name the provider at which people sign in, unless auth.appAuth.externalAuthServer.baseUrl is set");
    }
    if (external.isEmpty() && id.isEmpty()) {
      throw openId.invalid("clientId", "must be set");
    }
    KeyFile clientSecret =
        KeyFile.of(configuration, openId, "clientSecretName", "oidc_client_secret");
    Stream<String> asked =
        provider.isPresent()
            ? (scopes.isEmpty() ? List.of("profile") : scopes).stream()
            : Stream.concat(
                RoleSettings.scopesToAskFor(configuration, commandLine.getScopesList()).stream(),
                (scopes.isEmpty() ? commandLine.getScopesList() : scopes).stream());
    return new BrowserSettings(
        provider,
        new BrowserClient(
            id.orElse(commandLine.getClientId()),
            secret,
            Stream.concat(Stream.of("openid"), asked).distinct().toList(),
            external.isPresent() ? commandLine.getAudience() : ""),
        id.map(named -> clientSecret),
        List.of(
            KeyFile.of(configuration, user, "cookieHashKeySecretName", "cookie_hash_key"),
            KeyFile.of(configuration, user, "cookieBlockKeySecretName", "cookie_block_key")));
  }

  /** Blocks while it reads the secret. */
  BrowserClient client() {
    Optional<String> secret = given.secret().or(() -> clientSecret.flatMap(KeyFile::read));
    return new BrowserClient(given.id(), secret, given.scopes(), given.audience());
  }

  /** Blocks while it reads the key files. */
  DerivedKeys cookieKeys(DerivedKeys shared) {
    DerivedKeys keys = shared;
    for (KeyFile file : cookieKeys) {
      keys = keys.mixedWith(file.read());
    }
    return keys;
  }

  private static String read(Section openId, String file) {
    try {
      return Files.readString(Path.of(file)).strip();
    } catch (IOException e) {
      throw openId.invalid(
          "clientSecretFile", "must be a file that can be read, got '" + file + "'");
    }
  }
}
