package turboprop.cli;

/** Ends a command. The message is one line that says why, and what to do if that is known. */
public class CommandException extends RuntimeException {

  public CommandException(String message) {
    super(message);
  }
}
