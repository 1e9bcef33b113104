package turboprop.admin.edge.authserver;

import com.google.common.collect.Comparators;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import turboprop.admin.base.signing.KeyFile;
import turboprop.runtime.config.Configuration;
import turboprop.runtime.config.Section;

/**
 * Flyte's section {@code auth.appAuth.selfAuthServer}.
 *
 * @param names what a token may have as its issuer and audience. New tokens have the first
 * @param maxRenewal how long one sign-in can be renewed without the provider
 * @param clients by their ids
 */
public record AuthServerSettings(
    List<String> names,
    Duration accessTokenLifespan,
    Duration refreshTokenLifespan,
    Duration codeLifespan,
    Duration maxRenewal,
    boolean offersDeviceFlow,
    Map<String, StaticClient> clients,
    KeyFile signingKey,
    KeyFile oldSigningKey,
    KeyFile codeKey) {

  /** {@code ownUrls} are those under which clients reach admin. There must be one. */
  public static AuthServerSettings of(Configuration configuration, List<String> ownUrls) {
    Section self = configuration.section("auth.appAuth.selfAuthServer");
    Section own = configuration.section("turboprop.auth");
    Duration refresh = self.positiveDuration("refreshTokenLifespan", Duration.ofHours(1));
    return new AuthServerSettings(
        Stream.concat(self.nonEmptyString("issuer").stream(), ownUrls.stream()).toList(),
        self.positiveDuration("accessTokenLifespan", Duration.ofMinutes(30)),
        refresh,
        self.positiveDuration("authorizationCodeLifespan", Duration.ofMinutes(5)),
        own.positiveDuration("maxRenewal", Comparators.max(refresh, Duration.ofDays(1))),
        own.bool("deviceFlow", true),
        StaticClient.all(self),
        KeyFile.of(configuration, self, "tokenSigningRSAKeySecretName", "token_rsa_key.pem"),
        KeyFile.of(configuration, self, "oldTokenSigningRSAKeySecretName", "token_rsa_key_old.pem"),
        KeyFile.of(
            configuration, self, "claimSymmetricEncryptionKeySecretName", "claim_symmetric_key"));
  }

  /** The subjects that programs' tokens have. */
  public Set<String> programs() {
    return clients.values().stream()
        .filter(client -> !client.isPublic())
        .map(StaticClient::id)
        .collect(Collectors.toUnmodifiableSet());
  }
}
