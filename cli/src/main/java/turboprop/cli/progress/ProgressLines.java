package turboprop.cli.progress;

import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import turboprop.v1.AttemptReport;
import turboprop.v1.Transition;

/**
 * Prints an execution's progress as plain lines, for a pipe. After the first changes and failures
 * of a large execution, it prints only a tally every few seconds.
 */
public final class ProgressLines {
  private static final int MAX_CHANGES = 200;
  private static final int MAX_FAILURES = 50;
  private static final Duration TALLY_INTERVAL = Duration.ofSeconds(5);

  private final Set<String> printedRunning = new HashSet<>();
  private int changes;
  private int failures;
  private boolean hasOmitted;
  private Instant lastTally = Instant.EPOCH;

  /** The lines to print for a transition, which {@code progress} has already applied. */
  public List<String> on(Transition transition, ExecutionProgress progress) {
    List<String> lines = new ArrayList<>();
    boolean print = isWorthALine(transition);
    boolean isDue = !progress.changed().isBefore(lastTally.plus(TALLY_INTERVAL));
    if (hasOmitted && (isDue || progress.hasEnded())) {
      String elements = DisplayState.tally(progress.elementCounts());
      String tally =
          "nodes: "
              + DisplayState.tally(progress.counts)
              + (elements.isEmpty() ? "" : "; map elements: " + elements);
      lines.add(TransitionText.at(transition.getOccurredAt(), tally));
      lastTally = progress.changed();
      hasOmitted = false;
    }
    if (print) {
      lastTally = hasOmitted ? lastTally : progress.changed();
      lines.add(TransitionText.of(transition));
    }
    return lines;
  }

  private boolean isWorthALine(Transition transition) {
    return switch (transition.getKindCase()) {
      case EXECUTION_CHANGED, SIGNAL_REQUESTED -> true;
      case NODE_CHANGED -> {
        var node = transition.getNodeChanged();
        DisplayState state = DisplayState.of(node.getPhase());
        if (ExecutionProgress.isBoundary(node) || state == DisplayState.QUEUED) {
          yield false;
        }
        if (state == DisplayState.FAILED) {
          yield within(++failures, MAX_FAILURES);
        }
        yield (state.hasEnded() || printedRunning.add(node.getNodeId()))
            && within(++changes, MAX_CHANGES);
      }
      case ATTEMPT_CHANGED -> isPrintedFailure(transition.getAttemptChanged().getReport());
      case ELEMENT_CHANGED -> {
        hasOmitted = true;
        yield isPrintedFailure(transition.getElementChanged().getReport());
      }
      default -> false;
    };
  }

  private boolean isPrintedFailure(AttemptReport report) {
    return report.hasError() && within(++failures, MAX_FAILURES);
  }

  private boolean within(int count, int most) {
    hasOmitted |= count > most;
    return count <= most;
  }
}
