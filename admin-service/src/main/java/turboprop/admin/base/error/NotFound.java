package turboprop.admin.base.error;

/** The request names something that does not exist. */
public final class NotFound extends ApiError {
  public NotFound(String message) {
    super(message);
  }
}
