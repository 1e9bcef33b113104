package turboprop.admin.record;

import io.micrometer.core.instrument.Counter;
import io.micrometer.core.instrument.MeterRegistry;
import org.jboss.logging.Logger;
import turboprop.runtime.machine.Records;
import turboprop.runtime.telemetry.ExecutionLog;
import turboprop.v1.AttemptId;
import turboprop.v1.AttemptReport;
import turboprop.v1.ExecutionRef;
import turboprop.v1.Transition;
import turboprop.workflow.ErrorCodes;

/** Tells operators of each attempt that has ended while its work may go on. */
final class InDoubtReporter {
  private static final Logger LOG = Logger.getLogger(InDoubtReporter.class);

  private final Counter count;

  InDoubtReporter(MeterRegistry metrics) {
    count = metrics.counter("turboprop.admin.attempts.in.doubt");
  }

  void note(Transition recorded) {
    if (recorded.hasAttemptChanged()) {
      note(
          recorded, recorded.getAttemptChanged().getId(), recorded.getAttemptChanged().getReport());
    } else if (recorded.hasElementChanged()) {
      note(
          recorded, recorded.getElementChanged().getId(), recorded.getElementChanged().getReport());
    }
  }

  private void note(Transition recorded, AttemptId attempt, AttemptReport report) {
    boolean unknown = ErrorCodes.isOutcomeUnknown(report.getError());
    if (report.getStopUnconfirmed() || unknown) {
      count.increment();
      ExecutionRef execution = recorded.getExecution().getRef();
      ExecutionLog.about(
          execution,
          () ->
              LOG.warnf(
                  "Attempt %s of %s has ended, but its work may still be running: %s",
                  Records.name(attempt),
                  Records.key(execution.getId()),
                  unknown ? ErrorCodes.original(report.getError()) : "stop unconfirmed"));
    }
  }
}
