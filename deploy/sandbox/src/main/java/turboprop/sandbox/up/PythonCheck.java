package turboprop.sandbox.up;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.util.concurrent.TimeUnit;
import turboprop.cli.CommandException;

/** Checks the interpreter that is to run tasks. */
final class PythonCheck {
  private static final int TIMEOUT_SECONDS = 60;
  private static final String ADVICE = "name another with --python";
  private static final String FOUND = "flytekit:";
  private static final String MISSING = "no-flytekit:";

  /** Finding flytekit takes milliseconds, whereas importing it takes seconds. */
  private static final String PROBE =
      """
      import importlib.util, sys
      sys.path = [entry for entry in sys.path if entry]
      print(("%s" if importlib.util.find_spec("flytekit") else "%s") + sys.executable)
      """
          .formatted(FOUND, MISSING);

  private PythonCheck() {}

  /** The launcher sets this property to the Python that the wheel is installed in. */
  static String defaultCommand() {
    return System.getProperty("sandbox.python", "python3");
  }

  /** The absolute path of the interpreter that {@code command} starts, which has flytekit. */
  static String withFlytekit(String command) {
    String answer = probe(command);
    if (answer.startsWith(FOUND)) {
      return answer.substring(FOUND.length());
    }
    if (answer.startsWith(MISSING)) {
      String python = answer.substring(MISSING.length());
      throw new CommandException(
          "%s has no flytekit: run '%s -m pip install flytekit', or %s"
              .formatted(python, python, ADVICE));
    }
    throw new CommandException("%s is not a working Python 3: %s".formatted(command, ADVICE));
  }

  /** The last line that the probe printed. */
  private static String probe(String command) {
    try {
      Process process =
          new ProcessBuilder(command, "-c", PROBE)
              .redirectError(ProcessBuilder.Redirect.DISCARD)
              .start();
      process.getOutputStream().close();
      if (!process.waitFor(TIMEOUT_SECONDS, TimeUnit.SECONDS)) {
        process.destroyForcibly();
        return "";
      }
      String output = new String(process.getInputStream().readAllBytes(), UTF_8);
      return output.lines().reduce("", (earlier, later) -> later);
    } catch (IOException e) {
      throw new CommandException(
          "Cannot run %s: install Python with flytekit, or %s".formatted(command, ADVICE));
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new CommandException("Interrupted while checking " + command);
    }
  }
}
