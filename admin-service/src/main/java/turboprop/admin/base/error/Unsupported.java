package turboprop.admin.base.error;

/** The method is part of Flyte's API and deliberately not of Turboprop's. */
public final class Unsupported extends ApiError {
  public Unsupported(String message) {
    super(message);
  }
}
