package turboprop.admin.base.error;

import com.google.protobuf.Message;

/** The request is sound, but the state of what it names forbids it. */
public final class FailedPrecondition extends ApiError {
  public FailedPrecondition(String message, Message... details) {
    super(message, details);
  }
}
