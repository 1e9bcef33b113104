package turboprop.admin.base.error;

/** The request or its answer is beyond a limit. */
public final class ResourceExhausted extends ApiError {
  public ResourceExhausted(String message) {
    super(message);
  }
}
