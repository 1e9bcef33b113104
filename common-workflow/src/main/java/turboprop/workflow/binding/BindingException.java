package turboprop.workflow.binding;

import org.jspecify.annotations.Nullable;
import turboprop.workflow.Text;

/** A binding names a value that is not there. Trying again will not help. */
public final class BindingException extends RuntimeException {
  private static final int MAX_CHARS = 1_000;

  BindingException(String message) {
    this(message, null);
  }

  BindingException(String message, @Nullable Throwable cause) {
    super(Text.shorten(message, MAX_CHARS), cause);
  }
}
