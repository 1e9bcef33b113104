package turboprop.admin.base.error;

import com.google.protobuf.Message;

/** The request is sound, but the state of what it names forbids it. */
public final class FailedPrecondition extends ApiError {
  private static final long serialVersionUID = 1L;

  public FailedPrecondition(String message, Message... details) {
    super(message, details);
  }
}
