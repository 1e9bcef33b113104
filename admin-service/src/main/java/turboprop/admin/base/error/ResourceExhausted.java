package turboprop.admin.base.error;

import com.google.protobuf.Message;

/** The request or its answer is beyond a limit. */
public final class ResourceExhausted extends ApiError {
  private static final long serialVersionUID = 1L;

  public ResourceExhausted(String message, Message... details) {
    super(message, details);
  }
}
