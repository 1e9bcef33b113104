package turboprop.gateway.core.task;

import turboprop.v1.AttemptReport;

/** Ends an attempt, of which no work is running, with a failure from {@link TaskReports}. */
public final class AttemptFailure extends RuntimeException {
  private final AttemptReport report;

  public AttemptFailure(AttemptReport report) {
    super(report.getError().getMessage(), null, false, false);
    this.report = report;
  }

  public AttemptReport report() {
    return report;
  }

  /** Any other exception is the platform's fault, and another attempt may not meet it. */
  public static AttemptReport reportOf(Throwable failure) {
    return failure instanceof AttemptFailure known
        ? known.report
        : TaskReports.retryableSystemFailure("RuntimeExecutionError", failure.toString());
  }
}
