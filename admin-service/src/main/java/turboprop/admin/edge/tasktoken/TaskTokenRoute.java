package turboprop.admin.edge.tasktoken;

import com.nimbusds.oauth2.sdk.OAuth2Error;
import com.nimbusds.oauth2.sdk.token.BearerAccessToken;
import io.smallrye.mutiny.Uni;
import io.vertx.core.http.HttpServerRequest;
import io.vertx.ext.web.Router;
import java.time.Duration;
import java.util.Map;
import java.util.Optional;
import turboprop.admin.base.error.Unauthenticated;
import turboprop.admin.base.signing.DerivedKeys;
import turboprop.admin.base.signing.TaskKeys;
import turboprop.admin.edge.http.OAuthResponses;
import turboprop.admin.edge.http.OAuthResponses.OAuthRefusal;
import turboprop.admin.edge.http.RateLimit;

/** Exchanges an execution's key for a token. The gateway's turboprop_token.py calls it. */
public final class TaskTokenRoute {
  private static final String KEY_HEADER = "Turboprop-Task-Key";

  private final TaskKeys keys;
  private final TaskTokens tokens;
  private final RateLimit strangers;

  /** A right key is not counted by its address, so strangers behind the same proxy stop no task. */
  private final RateLimit executions =
      new RateLimit("tokens for this execution", 1000, Duration.ofMillis(100));

  public TaskTokenRoute(DerivedKeys keys, TaskTokens tokens, RateLimit strangers) {
    this.keys = new TaskKeys(keys);
    this.tokens = tokens;
    this.strangers = strangers;
  }

  public void install(Router router) {
    router
        .post("/oauth2/task_token")
        .handler(exchange -> OAuthResponses.serve(exchange, () -> answer(exchange.request())));
  }

  private Uni<Map<String, Object>> answer(HttpServerRequest request) {
    Optional<String> uid =
        Optional.ofNullable(request.getHeader(KEY_HEADER)).flatMap(keys::executionUid);
    if (uid.isEmpty()) {
      strangers.admit(request);
      throw new OAuthRefusal(
          OAuth2Error.INVALID_GRANT, "The header %s has no execution's key".formatted(KEY_HEADER));
    }
    executions.admit(uid.get());
    return tokens
        .issue(uid.get())
        .<Map<String, Object>>map(BearerAccessToken::toJSONObject)
        .onFailure(Unauthenticated.class)
        .transform(
            ended ->
                new OAuthRefusal(OAuth2Error.INVALID_GRANT, String.valueOf(ended.getMessage())));
  }
}
