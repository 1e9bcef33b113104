package turboprop.admin.edge.authserver;

import com.google.protobuf.util.Structs;
import com.google.protobuf.util.Values;
import com.nimbusds.oauth2.sdk.AccessTokenResponse;
import com.nimbusds.oauth2.sdk.AuthorizationCodeGrant;
import com.nimbusds.oauth2.sdk.AuthorizationGrant;
import com.nimbusds.oauth2.sdk.GrantType;
import com.nimbusds.oauth2.sdk.OAuth2Error;
import com.nimbusds.oauth2.sdk.ParseException;
import com.nimbusds.oauth2.sdk.RefreshTokenGrant;
import com.nimbusds.oauth2.sdk.Scope;
import com.nimbusds.oauth2.sdk.device.DeviceAuthorizationSuccessResponse;
import com.nimbusds.oauth2.sdk.device.DeviceCode;
import com.nimbusds.oauth2.sdk.device.DeviceCodeGrant;
import com.nimbusds.oauth2.sdk.token.RefreshToken;
import com.nimbusds.oauth2.sdk.token.Tokens;
import io.smallrye.mutiny.Uni;
import java.net.URI;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import turboprop.admin.edge.access.TokenClaims;
import turboprop.admin.edge.authserver.SignIns.DeviceCodes;
import turboprop.admin.edge.authserver.SignIns.Redeemed;
import turboprop.admin.edge.http.OAuthResponses.OAuthRefusal;

/**
 * Answers the forms that clients post. The client is checked before a code is used up, because
 * flytectl may send a request twice, with its credentials in different places.
 */
record TokenEndpoint(
    List<GrantType> grantTypes,
    ClientAuthenticator clients,
    SignIns signIns,
    AccessTokens accessTokens) {
  private static final int POLL_SECONDS = 2;

  Uni<Map<String, Object>> token(OAuthForm form, Optional<String> authorization) {
    AuthorizationGrant grant = grant(form);
    return clients
        .authenticate(form, authorization)
        .invoke(client -> client.require(grant.getType()))
        .chain(client -> redeem(client, grant, form).map(redeemed -> tokens(client, redeemed)));
  }

  /** Begins the device flow. The person answers at {@code page}. */
  Uni<Map<String, Object>> deviceCode(OAuthForm form, Optional<String> authorization, String page) {
    return clients
        .authenticate(form, authorization)
        .invoke(client -> client.require(GrantType.DEVICE_CODE))
        .chain(
            client ->
                signIns.beginWithDevice(client, client.grant(Scope.parse(form.text("scope")))))
        .map(codes -> deviceAnswer(codes, page));
  }

  private AuthorizationGrant grant(OAuthForm form) {
    if (grantTypes.stream().map(GrantType::getValue).noneMatch(form.text("grant_type")::equals)) {
      throw new OAuthRefusal(
          OAuth2Error.UNSUPPORTED_GRANT_TYPE, "The grant_type must be one of " + grantTypes);
    }
    try {
      return AuthorizationGrant.parse(form.parameters());
    } catch (ParseException e) {
      throw new OAuthRefusal(OAuth2Error.INVALID_REQUEST, String.valueOf(e.getMessage()));
    }
  }

  private Uni<Redeemed> redeem(StaticClient client, AuthorizationGrant grant, OAuthForm form) {
    if (grant instanceof AuthorizationCodeGrant code) {
      return signIns.redeemCode(client, code);
    }
    if (grant instanceof RefreshTokenGrant refresh) {
      return signIns.refresh(client, refresh.getRefreshToken().getValue());
    }
    if (grant instanceof DeviceCodeGrant device) {
      return signIns.redeemDeviceCode(client, device.getDeviceCode().getValue());
    }
    var program = new TokenClaims(Structs.of("sub", Values.of(client.id())));
    return Uni.createFrom()
        .item(
            new Redeemed(program, client.grant(Scope.parse(form.text("scope"))), Optional.empty()));
  }

  private Map<String, Object> tokens(StaticClient client, Redeemed redeemed) {
    var tokens =
        new Tokens(
            accessTokens.issue(redeemed.person(), client, redeemed.scope()),
            redeemed.refreshToken().map(RefreshToken::new).orElse(null));
    return new AccessTokenResponse(tokens).toJSONObject();
  }

  private static Map<String, Object> deviceAnswer(DeviceCodes codes, String page) {
    return new DeviceAuthorizationSuccessResponse(
            new DeviceCode(codes.deviceCode()),
            codes.userCode(),
            URI.create(page),
            URI.create(page + "?user_code=" + codes.userCode().getValue()),
            SignIns.DEVICE_CODE_LIFESPAN.toSeconds(),
            POLL_SECONDS,
            null)
        .toJSONObject();
  }
}
