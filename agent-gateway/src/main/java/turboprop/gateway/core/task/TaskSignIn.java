package turboprop.gateway.core.task;

import com.google.common.io.Resources;
import flyteidl.core.TaskTemplate;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.charset.StandardCharsets;
import java.util.Collection;
import java.util.Map;
import java.util.TreeMap;

/**
 * The variables with which flytekit signs an eager task in: it runs {@code turboprop_token.py},
 * which exchanges the execution's key for a token. The key is not passed as a client secret,
 * because flytekit writes that into the task's log.
 */
public final class TaskSignIn {
  private static final String CLEANUP_TYPE = "eager_failure_handler_task";
  private static final String PROGRAM = program();
  private static final String OWN_CREDENTIALS =
      "FLYTE_CREDENTIALS_(AUTH_MODE|COMMAND|CLIENT_SECRET.*)";

  /** flytekit splits it at its commas. The task's own modules must not hide Python's. */
  private static final String COMMAND =
      "python3,-c,import os;import sys;sys.path[:]=[p for p in sys.path if p];exec(os.environ['_TURBOPROP_TOKEN_PROGRAM'])";

  private TaskSignIn() {}

  /** Whether the task is eager, or cleans up after one that has failed. */
  public static boolean callsAdmin(TaskTemplate task) {
    return task.getMetadata().getIsEager() || task.getType().equals(CLEANUP_TYPE);
  }

  public static boolean getsKey(Attempt attempt) {
    return callsAdmin(attempt.template()) && !attempt.settings().getTaskKey().isEmpty();
  }

  /** Empty if the task's other variables, named in {@code others}, give it credentials. */
  public static Map<String, String> variables(Attempt attempt, Collection<String> others) {
    if (!getsKey(attempt) || others.stream().anyMatch(name -> name.matches(OWN_CREDENTIALS))) {
      return Map.of();
    }
    return new TreeMap<>(
        Map.of(
            "FLYTE_CREDENTIALS_AUTH_MODE",
            "external_process",
            "FLYTE_CREDENTIALS_COMMAND",
            COMMAND,
            "_TURBOPROP_TOKEN_PROGRAM",
            PROGRAM,
            "_TURBOPROP_TASK_KEY",
            attempt.settings().getTaskKey()));
  }

  private static String program() {
    try {
      return Resources.toString(
          Resources.getResource(TaskSignIn.class, "turboprop_token.py"), StandardCharsets.UTF_8);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
