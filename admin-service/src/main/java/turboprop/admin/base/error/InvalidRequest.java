package turboprop.admin.base.error;

import com.google.protobuf.Message;

/** The request is wrong, and would be wrong again. */
public final class InvalidRequest extends ApiError {
  public InvalidRequest(String message, Message... details) {
    super(message, details);
  }
}
