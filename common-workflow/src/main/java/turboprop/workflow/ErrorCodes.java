package turboprop.workflow;

import flyteidl.core.ExecutionError;
import java.util.Set;

/** What the code of an attempt's error says about its work. */
public final class ErrorCodes {
  private static final Set<String> UNKNOWN = Set.of("OutcomeUnknown", "AgentOutcomeUnknown");

  private ErrorCodes() {}

  /** The error's code without any prefix, such as {@code RetriesExhausted|}. */
  public static String original(ExecutionError error) {
    return error.getCode().substring(error.getCode().lastIndexOf('|') + 1);
  }

  /** Whether the work may have started with nobody to watch or stop it. */
  public static boolean isOutcomeUnknown(ExecutionError error) {
    return UNKNOWN.contains(original(error));
  }
}
