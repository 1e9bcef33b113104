package turboprop.workflow;

import java.util.List;

/**
 * A caller's mistake in a definition or a value. The message is short enough for a gRPC trailer: it
 * lists the problems that fit and counts the rest.
 */
public final class ValidationException extends RuntimeException {
  private static final int MAX_PROBLEM_CHARS = 600;
  private static final int MAX_MESSAGE_CHARS = 5_000;

  private final List<String> problems;

  /** The summary names what was refused, as in "Cannot compile workflow x". */
  public ValidationException(String summary, List<String> problems) {
    super(message(Text.shorten(summary, MAX_PROBLEM_CHARS), problems));
    this.problems = List.copyOf(problems);
  }

  public static void throwIfAny(String summary, List<String> problems) {
    if (!problems.isEmpty()) {
      throw new ValidationException(summary, problems);
    }
  }

  /** Every problem, including those that the message only counts. */
  public List<String> problems() {
    return problems;
  }

  private static String message(String summary, List<String> problems) {
    if (problems.size() == 1) {
      return summary + ": " + Text.shorten(problems.get(0), MAX_PROBLEM_CHARS);
    }
    var message = new StringBuilder("%s: %s problems".formatted(summary, problems.size()));
    for (int i = 0; i < problems.size(); i++) {
      String problem = Text.shorten(problems.get(i), MAX_PROBLEM_CHARS);
      if (message.length() + problem.length() > MAX_MESSAGE_CHARS) {
        return message + "\n- and " + (problems.size() - i) + " more";
      }
      message.append("\n- ").append(problem);
    }
    return message.toString();
  }
}
