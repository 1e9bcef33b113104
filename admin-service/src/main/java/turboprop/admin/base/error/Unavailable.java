package turboprop.admin.base.error;

import com.google.protobuf.Message;

/** Something that the answer depends on cannot be reached. The same call may succeed later. */
public final class Unavailable extends ApiError {
  private static final long serialVersionUID = 1L;

  public Unavailable(String message, Message... details) {
    super(message, details);
  }
}
