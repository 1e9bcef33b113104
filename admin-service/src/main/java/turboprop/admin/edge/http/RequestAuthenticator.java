package turboprop.admin.edge.http;

import io.smallrye.mutiny.Uni;
import io.vertx.core.http.HttpServerRequest;
import turboprop.admin.base.api.Identity;

/** Decides from the headers alone, so that a refused request's body is never held in memory. */
public interface RequestAuthenticator {
  /** Who asks for this normalised path. Fails with an {@code ApiError} if they may not go on. */
  Uni<Identity> admit(HttpServerRequest request, String path, String origin);
}
