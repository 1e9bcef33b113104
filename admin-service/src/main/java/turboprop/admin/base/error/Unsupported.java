package turboprop.admin.base.error;

import com.google.protobuf.Message;

/** The method is part of Flyte's API and deliberately not of Turboprop's. */
public final class Unsupported extends ApiError {
  private static final long serialVersionUID = 1L;

  public Unsupported(String message, Message... details) {
    super(message, details);
  }
}
