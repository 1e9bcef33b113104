package turboprop.cli.connection;

import turboprop.cli.CommandException;

/** Admin answered NOT_FOUND. */
public final class AdminNotFoundException extends CommandException {
  private static final long serialVersionUID = 1L;

  public AdminNotFoundException(String message) {
    super(message);
  }
}
