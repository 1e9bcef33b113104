package turboprop.admin.base.rows;

import flyteidl.core.NodeExecution;
import flyteidl.core.TaskExecution;
import flyteidl.core.WorkflowExecution;
import turboprop.v1.AttemptReport;
import turboprop.v1.Transition;

public final class Phases {
  private Phases() {}

  public static boolean isFinal(WorkflowExecution.Phase phase) {
    return switch (phase) {
      case SUCCEEDED, FAILED, ABORTED, TIMED_OUT -> true;
      default -> false;
    };
  }

  public static boolean isFinal(NodeExecution.Phase phase) {
    return switch (phase) {
      case SUCCEEDED, FAILED, ABORTED, TIMED_OUT, SKIPPED, RECOVERED -> true;
      default -> false;
    };
  }

  public static boolean isFinal(TaskExecution.Phase phase) {
    return switch (phase) {
      case SUCCEEDED, FAILED, ABORTED -> true;
      default -> false;
    };
  }

  /**
   * An attempt's phase as Flyte's API shows it. A dynamic task has succeeded once it has produced
   * its graph, and a job that was cancelled outside Turboprop has failed.
   */
  public static TaskExecution.Phase inFlyte(AttemptReport report) {
    if (report.hasFutures()) {
      return TaskExecution.Phase.SUCCEEDED;
    }
    return report.getAbortedElsewhere() && report.hasError()
        ? TaskExecution.Phase.FAILED
        : report.getPhase();
  }

  /** The report of an element's or an attempt's transition, or else an empty one. */
  public static AttemptReport report(Transition transition) {
    return transition.hasElementChanged()
        ? transition.getElementChanged().getReport()
        : transition.getAttemptChanged().getReport();
  }

  /** Whether this is its execution's last transition. */
  public static boolean isOutcome(Transition transition) {
    return transition.hasExecutionChanged() && isFinal(transition.getExecutionChanged().getPhase());
  }
}
