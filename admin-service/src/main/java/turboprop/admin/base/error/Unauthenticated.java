package turboprop.admin.base.error;

/** The call has no valid token. Clients answer this by signing in and calling again. */
public final class Unauthenticated extends ApiError {
  public Unauthenticated(String message) {
    super(message);
  }
}
