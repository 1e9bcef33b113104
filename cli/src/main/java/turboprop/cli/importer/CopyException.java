package turboprop.cli.importer;

/** One item cannot be read or copied. The import continues with the others. */
final class CopyException extends RuntimeException {

  CopyException(String message) {
    super(message);
  }
}
