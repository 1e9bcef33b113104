package turboprop.cli.importer;

/** One item cannot be read or copied. The import continues with the others. */
final class CopyException extends RuntimeException {
  private static final long serialVersionUID = 1L;

  CopyException(String message) {
    super(message);
  }
}
