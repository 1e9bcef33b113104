package turboprop.admin.base.error;

/** Something that the answer depends on cannot be reached. The same call may succeed later. */
public final class Unavailable extends ApiError {
  public Unavailable(String message) {
    super(message);
  }
}
