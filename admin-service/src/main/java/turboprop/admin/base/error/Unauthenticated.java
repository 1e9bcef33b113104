package turboprop.admin.base.error;

import com.google.protobuf.Message;

/** The call has no valid token. Clients answer this by signing in and calling again. */
public final class Unauthenticated extends ApiError {
  private static final long serialVersionUID = 1L;

  public Unauthenticated(String message, Message... details) {
    super(message, details);
  }
}
