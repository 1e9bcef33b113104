package turboprop.propeller.engine;

import flyteidl.core.ExecutionError;
import flyteidl.core.ExecutionError.ErrorKind;
import turboprop.state.v1.RunFailure;
import turboprop.workflow.Text;
import turboprop.workflow.binding.BindingException;
import turboprop.workflow.binding.ConditionException;

/** Builds the errors that the engine reports. Their codes are Flyte's where Flyte has one. */
final class Failures {
  /** 32 KiB, at the three bytes that a char can take in UTF-8. */
  private static final int MAX_MESSAGE_CHARS = 32 * 1024 / 3;

  private static final String EXHAUSTED = "RetriesExhausted|";

  /** How an errand's job fails its run. */
  static final class Refusal extends RuntimeException {
    private static final long serialVersionUID = 1L;
    private final RunFailure failure;

    Refusal(RunFailure failure) {
      super(failure.getError().getMessage(), null, false, false);
      this.failure = failure;
    }
  }

  private Failures() {}

  static RunFailure user(String code, String message) {
    return permanent(error(ErrorKind.USER, code, message));
  }

  static RunFailure system(String code, String message) {
    return permanent(error(ErrorKind.SYSTEM, code, message));
  }

  static RunFailure internal(String cause) {
    return system("InternalError", "Propeller could not carry on: " + cause);
  }

  static RunFailure recordsLost(String message) {
    return system("RecordsLost", message);
  }

  static RunFailure limit(String message, String setting) {
    return user("LimitExceeded", message + " (turboprop.engine." + setting + ")");
  }

  static RunFailure permanent(ExecutionError error) {
    return RunFailure.newBuilder().setError(error).build();
  }

  static RunFailure recoverable(RunFailure failure) {
    return failure.toBuilder().setRecoverable(true).build();
  }

  /** The error of another execution, where only the code tells whether it was recoverable. */
  static RunFailure inherited(ExecutionError error) {
    return RunFailure.newBuilder().setError(error).setRecoverable(isExhausted(error)).build();
  }

  /** It stays recoverable, so that a run around this one can spend retries of its own. */
  static RunFailure exhausted(RunFailure last, int attempts) {
    ExecutionError error = last.getError();
    if (isExhausted(error)) {
      return last;
    }
    String message =
        "Gave up after %d %s. The last error (%s): %s"
            .formatted(
                attempts,
                attempts == 1 ? "attempt" : "attempts",
                error.getKind(),
                error.getMessage());
    ExecutionError.Builder spent =
        error.toBuilder()
            .setKind(ErrorKind.USER)
            .setCode(EXHAUSTED + error.getCode())
            .setMessage(capped(message));
    return last.toBuilder().setError(spent).build();
  }

  static RunFailure of(Throwable thrown) {
    String message = String.valueOf(thrown.getMessage());
    if (thrown instanceof Refusal refusal) {
      return refusal.failure;
    }
    if (thrown instanceof BindingException) {
      return system("BindingResolutionFailure", message);
    }
    if (thrown instanceof ConditionException) {
      return user("MalformedBranchUserError", message);
    }
    if (thrown instanceof Store.Missing || thrown instanceof Store.Corrupt) {
      return system("StorageError", message);
    }
    return internal(thrown.toString());
  }

  static String capped(String message) {
    return Text.shorten(message, MAX_MESSAGE_CHARS);
  }

  private static boolean isExhausted(ExecutionError error) {
    return error.getCode().startsWith(EXHAUSTED);
  }

  private static ExecutionError error(ErrorKind kind, String code, String message) {
    return ExecutionError.newBuilder()
        .setKind(kind)
        .setCode(code)
        .setMessage(capped(message))
        .build();
  }
}
