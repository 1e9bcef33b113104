package turboprop.cli.output;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.File;
import java.io.IOException;
import java.io.InputStream;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Redraws a region at the bottom of the terminal. */
public final class Terminal {
  /** The size to draw in. It does not count the row that holds the cursor. */
  public record Screen(int rows, int columns, boolean coloured) {}

  private static final Pattern SIZE = Pattern.compile("([1-9]\\d{0,3}) ([1-9]\\d{0,3})\\s*");
  private static final Duration SIZE_LIFETIME = Duration.ofSeconds(2);

  private final OutputOption output;
  private Screen screen = new Screen(23, 80, isColoured());
  private Instant measured = Instant.EPOCH;
  private List<String> drawn = List.of();

  public Terminal(OutputOption output) {
    this.output = output;
  }

  /** Java cannot tell whether one stream alone is a terminal, so the launcher says so. */
  public static boolean canAsk() {
    return Boolean.getBoolean("stdin.terminal");
  }

  public static boolean isAttached() {
    return Boolean.getBoolean("stdout.terminal");
  }

  public static boolean canDraw() {
    return isAttached() && !System.getenv().getOrDefault("TERM", "dumb").equals("dumb");
  }

  public Screen screen() {
    if (Instant.now().isAfter(measured.plus(SIZE_LIFETIME))) {
      Matcher size = SIZE.matcher(askForSize());
      if (size.matches()) {
        int rows = Math.max(1, Integer.parseInt(size.group(1)) - 1);
        screen = new Screen(rows, Integer.parseInt(size.group(2)), isColoured());
      }
      measured = Instant.now();
    }
    return screen;
  }

  /** Turns line wrapping off meanwhile, so that wide characters cannot upset the row count. */
  public void draw(List<String> lines) {
    if (!lines.equals(drawn)) {
      var frame = new StringBuilder("\r\033[?7l");
      if (!drawn.isEmpty()) {
        frame.append("\033[").append(drawn.size()).append('A');
      }
      lines.forEach(line -> frame.append("\033[2K").append(line).append('\n'));
      output.write(frame.append("\033[J\033[?7h").toString());
      drawn = lines;
    }
  }

  private static boolean isColoured() {
    return System.getenv().getOrDefault("NO_COLOR", "").isEmpty();
  }

  private static String askForSize() {
    var stty = new ProcessBuilder("stty", "size").redirectInput(new File("/dev/tty"));
    try (InputStream answer = stty.redirectErrorStream(true).start().getInputStream()) {
      return new String(answer.readAllBytes(), UTF_8);
    } catch (IOException e) {
      return "";
    }
  }
}
