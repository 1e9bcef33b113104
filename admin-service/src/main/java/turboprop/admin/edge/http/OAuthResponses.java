package turboprop.admin.edge.http;

import com.google.rpc.Status;
import com.nimbusds.oauth2.sdk.ErrorObject;
import com.nimbusds.oauth2.sdk.OAuth2Error;
import io.smallrye.mutiny.Uni;
import io.vertx.core.http.HttpHeaders;
import io.vertx.core.http.HttpServerResponse;
import io.vertx.ext.web.RoutingContext;
import java.util.Map;
import java.util.function.Supplier;
import net.minidev.json.JSONObject;
import turboprop.admin.base.api.ErrorStatuses;
import turboprop.admin.base.api.HttpBodies;

/** Answers an OAuth client in JSON, which flytekit expects of every failure too. */
public final class OAuthResponses {
  /** A refusal with one of OAuth's error codes. */
  public static final class OAuthRefusal extends RuntimeException {
    private static final long serialVersionUID = 1;

    private final ErrorObject error;

    public OAuthRefusal(ErrorObject kind, String description) {
      super(kind.getCode() + ": " + description, null, false, false);
      this.error = described(kind, description);
    }

    public ErrorObject error() {
      return error;
    }
  }

  private OAuthResponses() {}

  /** Runs the step at once, and drops whatever part of the body it does not read. */
  public static void serve(
      RoutingContext exchange, Supplier<Uni<? extends Map<String, Object>>> step) {
    HttpServerResponse response = exchange.response();
    Uni.createFrom()
        .<Map<String, Object>>deferred(step)
        .subscribe()
        .with(
            body -> send(response, body),
            failure -> {
              ErrorObject error =
                  failure instanceof OAuthRefusal refusal ? refusal.error() : error(failure);
              if (error.getHTTPStatusCode() == 401) {
                response.putHeader("WWW-Authenticate", "Basic realm=\"turboprop\"");
              }
              send(response.setStatusCode(error.getHTTPStatusCode()), error.toJSONObject());
            });
    HttpBodies.discard(exchange.request());
  }

  private static ErrorObject error(Throwable failure) {
    Status status = ErrorStatuses.of("Signing in", failure);
    int httpCode = ErrorResponses.httpCode(status);
    ErrorObject kind =
        switch (httpCode) {
          case 429, 503 -> OAuth2Error.TEMPORARILY_UNAVAILABLE;
          case 500 -> OAuth2Error.SERVER_ERROR;
          default -> OAuth2Error.INVALID_REQUEST;
        };
    return described(kind, status.getMessage()).setHTTPStatusCode(httpCode);
  }

  private static ErrorObject described(ErrorObject kind, String description) {
    return kind.setDescription(ErrorObject.removeIllegalChars(description));
  }

  /** Nimbus puts its own types into the map, which only its JSON library writes as texts. */
  private static void send(HttpServerResponse response, Map<String, Object> body) {
    response
        .putHeader(HttpHeaders.CONTENT_TYPE, "application/json")
        .putHeader(HttpHeaders.CACHE_CONTROL, "no-store")
        .putHeader("X-Content-Type-Options", "nosniff")
        .end(JSONObject.toJSONString(body));
  }
}
