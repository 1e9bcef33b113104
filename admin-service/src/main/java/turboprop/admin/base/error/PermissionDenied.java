package turboprop.admin.base.error;

/** The caller is known, and lacks a role that the request needs. */
public final class PermissionDenied extends ApiError {
  public PermissionDenied(String message) {
    super(message);
  }
}
