package turboprop.admin.base.error;

import com.google.protobuf.Message;

/** The request names something that does not exist. */
public final class NotFound extends ApiError {
  private static final long serialVersionUID = 1L;

  public NotFound(String message, Message... details) {
    super(message, details);
  }
}
