package turboprop.runtime.database;

/** No connection to PostgreSQL could be made, for whatever reason. */
final class DatabaseUnavailable extends RuntimeException {
  DatabaseUnavailable(Throwable cause) {
    super("Cannot connect to PostgreSQL: " + cause, cause);
  }
}
