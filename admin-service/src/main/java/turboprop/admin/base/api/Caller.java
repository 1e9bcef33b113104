package turboprop.admin.base.api;

import java.time.Instant;
import java.util.Objects;
import java.util.function.Supplier;
import turboprop.admin.base.error.Unauthenticated;

/** Who makes a call. The origin is the scheme, host and port that they reached admin under. */
public record Caller(Identity identity, String origin) {
  private static final ThreadLocal<Caller> CURRENT = new ThreadLocal<>();

  /**
   * The caller of the running RPC method. Read it before the method returns: a callback may run
   * among other calls, so there this throws.
   */
  public static Caller current() {
    return Objects.requireNonNull(CURRENT.get(), "No RPC method is running on this thread");
  }

  /** Runs an RPC method with this as the current caller. */
  public <T> T calls(Supplier<T> method) {
    CURRENT.set(this);
    try {
      return method.get();
    } finally {
      CURRENT.remove();
    }
  }

  /** A stream can outlast the token that opened it. */
  public void requireUnexpired() {
    if (Instant.now().isAfter(identity.expiry())) {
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
