package turboprop.embedded;

/** An embedded server could not start. The message is one line, fit to show to a user. */
public final class StartFailure extends RuntimeException {

  StartFailure(String message) {
    super(message);
  }

  StartFailure(String message, Throwable cause) {
    super(message + ": " + cause, cause);
  }
}
