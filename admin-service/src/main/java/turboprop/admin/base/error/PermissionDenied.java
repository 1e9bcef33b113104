package turboprop.admin.base.error;

import com.google.protobuf.Message;

/** The caller is known, and lacks a role that the request needs. */
public final class PermissionDenied extends ApiError {
  private static final long serialVersionUID = 1L;

  public PermissionDenied(String message, Message... details) {
    super(message, details);
  }
}
