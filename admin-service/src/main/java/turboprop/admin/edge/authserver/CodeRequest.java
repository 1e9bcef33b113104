package turboprop.admin.edge.authserver;

import com.nimbusds.oauth2.sdk.AuthorizationCode;
import com.nimbusds.oauth2.sdk.AuthorizationRequest;
import com.nimbusds.oauth2.sdk.AuthorizationSuccessResponse;
import com.nimbusds.oauth2.sdk.GrantType;
import com.nimbusds.oauth2.sdk.ParseException;
import com.nimbusds.oauth2.sdk.ResponseMode;
import com.nimbusds.oauth2.sdk.ResponseType;
import com.nimbusds.oauth2.sdk.Scope;
import com.nimbusds.oauth2.sdk.id.State;
import com.nimbusds.oauth2.sdk.pkce.CodeChallengeMethod;
import java.net.URI;
import java.util.Map;
import java.util.Optional;
import turboprop.admin.base.error.InvalidRequest;
import turboprop.admin.edge.http.OAuthResponses.OAuthRefusal;

/**
 * A client's request for an authorization code, once it has passed every check. A refusal is shown
 * to the person and not sent to the client, since flytekit would show nothing.
 */
record CodeRequest(
    StaticClient client, URI redirectUri, Scope scope, String challenge, Optional<State> state) {

  /** No message quotes the query, because anyone can send a browser here. */
  static CodeRequest parse(String query, Map<String, StaticClient> clients) {
    OAuthForm form = OAuthForm.parse(query);
    StaticClient client = clients.get(form.text("client_id"));
    if (client == null) {
      throw new InvalidRequest("The client_id is not among the static clients");
    }
    if (!client.redirectUris().contains(form.text("redirect_uri"))) {
      throw new InvalidRequest("The redirect_uri is not among the client's redirect_uris");
    }
    try {
      return of(client, AuthorizationRequest.parse(form.parameters()));
    } catch (ParseException | IllegalArgumentException malformed) {
      throw new InvalidRequest("This is not a well-formed request for an authorization code");
    } catch (OAuthRefusal refusal) {
      throw new InvalidRequest(refusal.error().getDescription());
    }
  }

  private static CodeRequest of(StaticClient client, AuthorizationRequest request) {
    client.require(GrantType.AUTHORIZATION_CODE);
    if (!ResponseType.CODE.equals(request.getResponseType())
        || !client.responseTypes().contains("code")) {
      throw new InvalidRequest(
          "The response_type must be code, and be among the client's response_types");
    }
    if (!CodeChallengeMethod.S256.equals(request.getCodeChallengeMethod())
        || !request.getCodeChallenge().getValue().matches("[\\w-]{43}")) {
      throw new InvalidRequest("The request needs a code_challenge, made with the method S256");
    }
    return new CodeRequest(
        client,
        request.getRedirectionURI(),
        client.grant(request.getScope()),
        request.getCodeChallenge().getValue(),
        Optional.ofNullable(request.getState()));
  }

  /** Where the browser takes the code. */
  String answer(String code) {
    return new AuthorizationSuccessResponse(
            redirectUri, new AuthorizationCode(code), null, state.orElse(null), ResponseMode.QUERY)
        .toURI()
        .toString();
  }
}
