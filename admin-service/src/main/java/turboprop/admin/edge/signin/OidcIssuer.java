package turboprop.admin.edge.signin;

import com.google.common.base.Throwables;
import com.google.protobuf.InvalidProtocolBufferException;
import com.google.protobuf.Struct;
import com.google.protobuf.util.JsonFormat;
import flyteidl.service.OAuth2MetadataResponse;
import io.quarkus.oidc.AccessTokenCredential;
import io.quarkus.oidc.OidcConfigurationMetadata;
import io.quarkus.oidc.TenantIdentityProvider;
import io.quarkus.oidc.runtime.OidcJwtCallerPrincipal;
import io.quarkus.oidc.runtime.TenantConfigBean;
import io.quarkus.oidc.runtime.TenantConfigContext;
import io.smallrye.mutiny.Uni;
import io.vertx.mutiny.core.buffer.Buffer;
import io.vertx.mutiny.ext.web.client.HttpResponse;
import jakarta.enterprise.context.ApplicationScoped;
import java.time.Duration;
import java.time.Instant;
import java.util.Optional;
import org.jboss.logging.Logger;
import org.jose4j.jwt.consumer.ErrorCodes;
import org.jose4j.jwt.consumer.InvalidJwtException;
import turboprop.admin.base.api.Identity;
import turboprop.admin.base.error.Unauthenticated;
import turboprop.admin.base.error.Unavailable;
import turboprop.admin.edge.access.TokenClaims;
import turboprop.admin.edge.access.TokenPolicy;

/**
 * The OIDC issuer, as Quarkus knows it. Quarkus checks a token's signature, issuer, audience and
 * times against keys that it holds, so a call costs no request to the issuer. This bean is created
 * on first use, and so never when sign-in is off.
 */
@ApplicationScoped
class OidcIssuer {
  static final Duration CLOCK_SKEW = Duration.ofSeconds(30);

  private static final Logger LOG = Logger.getLogger(OidcIssuer.class);
  private static final Duration DISCOVERY_TIMEOUT = Duration.ofSeconds(30);
  private static final Duration CALL_TIMEOUT = Duration.ofSeconds(15);
  private static final Duration DISCOVERY_PAUSE = Duration.ofSeconds(1);

  private final TenantIdentityProvider verifier;
  private final Uni<TenantConfigContext> discovered;
  private final TokenPolicy policy;

  OidcIssuer(TenantIdentityProvider verifier, TenantConfigBean tenants, SecuritySettings settings) {
    this.verifier = verifier;
    this.discovered = discovery(tenants);
    this.policy = settings.tokens();
  }

  Uni<Identity> verify(String token) {
    return discovered
        .chain(
            () ->
                Uni.createFrom()
                    .deferred(() -> verifier.authenticate(new AccessTokenCredential(token)))
                    .map(verified -> (OidcJwtCallerPrincipal) verified.getPrincipal())
                    .onFailure()
                    .transform(OidcIssuer::refusal))
        .map(
            jwt ->
                policy.identify(
                    claims(jwt), Instant.ofEpochSecond(jwt.getExpirationTime()).plus(CLOCK_SKEW)));
  }

  Uni<OAuth2MetadataResponse> metadata() {
    return discovered.map(tenant -> relayed(tenant.getOidcMetadata()));
  }

  /** An address from the issuer's discovery document. */
  Uni<Optional<String>> endpoint(String name) {
    return discovered.map(tenant -> Optional.ofNullable(tenant.getOidcMetadata().get(name)));
  }

  /** Posts an encoded form to one of the issuer's endpoints. */
  Uni<HttpResponse<Buffer>> post(String url, String form, Optional<String> authorization) {
    return discovered.chain(
        tenant -> {
          var request =
              tenant
                  .getOidcProviderClient()
                  .getWebClient()
                  .postAbs(url)
                  .timeout(CALL_TIMEOUT.toMillis())
                  .putHeader("Content-Type", "application/x-www-form-urlencoded")
                  .putHeader("Accept", "application/json");
          authorization.ifPresent(value -> request.putHeader("Authorization", value));
          return request.sendBuffer(Buffer.buffer(form)).onFailure().transform(OidcIssuer::outage);
        });
  }

  /**
   * If the issuer was down when admin started, calls share one attempt to reach it, so that
   * anonymous callers cannot make admin flood it. A failure is reported as an outage, not as a bad
   * token.
   */
  private static Uni<TenantConfigContext> discovery(TenantConfigBean tenants) {
    return Uni.createFrom()
        .deferred(() -> tenants.getDefaultTenant().initialize())
        .ifNoItem()
        .after(DISCOVERY_TIMEOUT)
        .fail()
        .onFailure()
        .transform(OidcIssuer::outage)
        .memoize()
        .forFixedDuration(DISCOVERY_PAUSE);
  }

  private static Unavailable outage(Throwable failure) {
    LOG.warnf("The OIDC issuer is unavailable: %s", Throwables.getRootCause(failure));
    return new Unavailable("The OIDC issuer is unavailable. Try again");
  }

  /** The library's own messages quote the token, so none is passed on or logged. */
  private static Unauthenticated refusal(Throwable failure) {
    String reason =
        Throwables.getCausalChain(failure).stream()
            .filter(InvalidJwtException.class::isInstance)
            .map(cause -> reason((InvalidJwtException) cause))
            .findFirst()
            .orElse("is not a JWT signed by the issuer");
    return new Unauthenticated("The token " + reason);
  }

  private static String reason(InvalidJwtException invalid) {
    if (invalid.hasExpired()) {
      return "has expired";
    }
    if (invalid.hasErrorCode(ErrorCodes.ISSUER_INVALID)) {
      return "is from another issuer";
    }
    if (invalid.hasErrorCode(ErrorCodes.AUDIENCE_INVALID)
        || invalid.hasErrorCode(ErrorCodes.AUDIENCE_MISSING)) {
      return "is for another audience";
    }
    return "is not signed by the issuer, is not valid yet, or lacks iss, iat or exp";
  }

  private static TokenClaims claims(OidcJwtCallerPrincipal jwt) {
    try {
      var all = Struct.newBuilder();
      JsonFormat.parser().merge(jwt.getClaims().getRawJson(), all);
      return new TokenClaims(all.build());
    } catch (InvalidProtocolBufferException e) {
      throw new Unauthenticated("The token's claims cannot be read");
    }
  }

  /** The reply's fields have the same names as in the issuer's discovery document. */
  private static OAuth2MetadataResponse relayed(OidcConfigurationMetadata document) {
    var reply = OAuth2MetadataResponse.newBuilder();
    for (var field : OAuth2MetadataResponse.getDescriptor().getFields()) {
      String name = field.getName();
      Object value = field.isRepeated() ? document.getStringList(name) : document.get(name);
      if (value != null) {
        reply.setField(field, value);
      }
    }
    return reply.build();
  }
}
