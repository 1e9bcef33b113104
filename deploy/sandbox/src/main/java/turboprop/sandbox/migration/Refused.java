package turboprop.sandbox.migration;

/** One thing cannot be read or copied. The rest can go on. */
final class Refused extends RuntimeException {
  private static final long serialVersionUID = 1L;

  Refused(String message) {
    super(message);
  }
}
