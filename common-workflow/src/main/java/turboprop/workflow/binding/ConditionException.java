package turboprop.workflow.binding;

import turboprop.workflow.Text;

/** A branch's condition cannot be evaluated on the values that it was given. */
public final class ConditionException extends RuntimeException {
  private static final int MAX_CHARS = 1_000;

  ConditionException(String message) {
    super(Text.shorten(message, MAX_CHARS));
  }
}
