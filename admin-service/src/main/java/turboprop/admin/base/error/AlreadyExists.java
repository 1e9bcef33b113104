package turboprop.admin.base.error;

import com.google.protobuf.Message;

/** The request would create something that exists. Clients take this for success. */
public final class AlreadyExists extends ApiError {
  public AlreadyExists(String message, Message... details) {
    super(message, details);
  }
}
