package turboprop.cli.progress;

import static java.util.stream.Collectors.joining;

import flyteidl.core.NodeExecution;
import java.util.Map;
import turboprop.cli.output.DisplayText;
import turboprop.v1.ElementChanged;

/** The state shown for a node or a map's element, in order of priority for display. */
public enum DisplayState {
  FAILED("✗", "31"),
  RUNNING("▶", "36"),
  QUEUED("○", "33"),
  ABORTED("■", "35"),
  SUCCEEDED("✓", "32"),
  SKIPPED("-", "2");

  private final String symbol;
  private final String colour;

  DisplayState(String symbol, String colour) {
    this.symbol = symbol;
    this.colour = colour;
  }

  public static DisplayState of(NodeExecution.Phase phase) {
    return switch (phase) {
      case FAILED, TIMED_OUT -> FAILED;
      case RUNNING, DYNAMIC_RUNNING, FAILING -> RUNNING;
      case ABORTED -> ABORTED;
      case SUCCEEDED, RECOVERED -> SUCCEEDED;
      case SKIPPED -> SKIPPED;
      default -> QUEUED;
    };
  }

  public static DisplayState of(ElementChanged element) {
    return switch (element.getReport().getPhase()) {
      case FAILED -> element.getSettled() ? FAILED : QUEUED;
      case RUNNING -> RUNNING;
      case ABORTED -> ABORTED;
      case SUCCEEDED -> SUCCEEDED;
      default -> QUEUED;
    };
  }

  /** Such as {@code 1 failed, 20 succeeded}. */
  static String tally(Map<DisplayState, Integer> counts) {
    return counts.entrySet().stream()
        .filter(count -> count.getValue() > 0)
        .map(count -> count.getValue() + " " + DisplayText.of(count.getKey()))
        .collect(joining(", "));
  }

  boolean hasEnded() {
    return this != RUNNING && this != QUEUED;
  }

  String symbol(boolean coloured) {
    return coloured ? "\033[%sm%s\033[0m".formatted(colour, symbol) : symbol;
  }
}
