package turboprop.admin.base.error;

public final class NotFound extends ApiError {
  public NotFound(String message) {
    super(message);
  }
}
