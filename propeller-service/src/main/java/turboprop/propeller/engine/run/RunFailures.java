package turboprop.propeller.engine.run;

import flyteidl.core.ExecutionError;
import flyteidl.core.ExecutionError.ErrorKind;
import turboprop.state.v1.RunFailure;
import turboprop.workflow.Text;
import turboprop.workflow.binding.BindingException;
import turboprop.workflow.binding.ConditionException;

/** Builds the errors that the engine reports. Their codes are Flyte's where Flyte has one. */
public final class RunFailures {
  /** 32 KiB, at the three bytes that a char can take in UTF-8. */
  private static final int MAX_MESSAGE_CHARS = 32 * 1024 / 3;

  private static final String EXHAUSTED = "RetriesExhausted|";

  /** Thrown by a job to fail its run. */
  public static final class JobFailure extends RuntimeException {
    private final RunFailure failure;

    public JobFailure(RunFailure failure) {
      super(failure.getError().getMessage(), null, false, false);
      this.failure = failure;
    }
  }

  private RunFailures() {}

  public static RunFailure user(String code, String message) {
    return permanent(ErrorKind.USER, code, message);
  }

  /** Thrown by a job to fail its run with a user error. */
  public static JobFailure userError(String code, String message) {
    return new JobFailure(user(code, message));
  }

  public static RunFailure system(String code, String message) {
    return permanent(ErrorKind.SYSTEM, code, message);
  }

  public static RunFailure internal(String cause) {
    return system("InternalError", "Propeller could not carry on: " + cause);
  }

  public static RunFailure recordsLost(String message) {
    return system("RecordsLost", message);
  }

  public static RunFailure limit(String message, String setting) {
    return user("LimitExceeded", message + " (turboprop.engine." + setting + ")");
  }

  public static RunFailure recoverable(RunFailure failure) {
    return failure.toBuilder().setRecoverable(true).build();
  }

  /** A child execution's error. Only its code tells whether it was recoverable. */
  public static RunFailure inherited(ExecutionError error) {
    return RunFailure.newBuilder().setError(error).setRecoverable(isExhausted(error)).build();
  }

  /** The failure after the last retry. It stays recoverable, so that an outer run can retry. */
  static RunFailure exhausted(RunFailure last, int attempts) {
    ExecutionError error = last.getError();
    if (isExhausted(error)) {
      return last;
    }
    String count = attempts + (attempts == 1 ? " attempt" : " attempts");
    String message =
        "Gave up after %s. The last error (%s): %s"
            .formatted(count, error.getKind(), error.getMessage());
    ExecutionError.Builder spent =
        error.toBuilder()
            .setKind(ErrorKind.USER)
            .setCode(EXHAUSTED + error.getCode())
            .setMessage(capped(message));
    return last.toBuilder().setError(spent).build();
  }

  public static RunFailure of(Throwable thrown) {
    String message = String.valueOf(thrown.getMessage());
    if (thrown instanceof JobFailure job) {
      return job.failure;
    }
    if (thrown instanceof BindingException) {
      return system("BindingResolutionFailure", message);
    }
    if (thrown instanceof ConditionException) {
      return user("MalformedBranchUserError", message);
    }
    if (thrown instanceof EngineStore.Missing || thrown instanceof EngineStore.Corrupt) {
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

  private static RunFailure permanent(ErrorKind kind, String code, String message) {
    var error = ExecutionError.newBuilder().setKind(kind).setCode(code).setMessage(capped(message));
    return RunFailure.newBuilder().setError(error).build();
  }
}
