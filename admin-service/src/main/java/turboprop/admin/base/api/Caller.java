package turboprop.admin.base.api;

import io.vertx.core.Vertx;
import java.time.Instant;
import java.util.Objects;
import turboprop.admin.base.error.Unauthenticated;

/**
 * Who makes a call, and how they reached us.
 *
 * @param origin the scheme, host and port under which the caller knows this API
 */
public record Caller(Identity identity, String origin) {
  private static final String KEY = Caller.class.getName();

  /** The caller of the HTTP exchange that owns this context. Unless one was bound, it is nobody. */
  public static Caller ofThisExchange() {
    Caller bound = Vertx.currentContext().getLocal(KEY);
    return Objects.requireNonNullElse(bound, new Caller(Identity.NOBODY, ""));
  }

  /** Vert.x gives each exchange a context of its own, so no other call sees this. */
  public void bindToThisExchange() {
    Vertx.currentContext().putLocal(KEY, this);
  }

  /** A stream can outlast the token that opened it. */
  public void requireUnexpired() {
    if (identity.hasExpired(Instant.now())) {
      throw new Unauthenticated("The token has expired. Sign in, and open the stream again");
    }
  }

  /** Empty when nobody is signed in. */
  public String subject() {
    return identity.subject();
  }

  public Permissions permissions() {
    return identity.permissions();
  }
}
