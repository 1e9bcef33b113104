package turboprop.admin.history.reconcile;

import io.micrometer.core.instrument.Counter;
import io.micrometer.core.instrument.MeterRegistry;
import jakarta.inject.Singleton;
import org.jboss.logging.Logger;
import turboprop.admin.base.rows.Phases;
import turboprop.runtime.machine.Records;
import turboprop.runtime.telemetry.ExecutionLog;
import turboprop.v1.ExecutionRef;
import turboprop.v1.SequenceRange;
import turboprop.v1.Transition;

/** Acts on the losses that show in the transitions, and tells operators of them. */
@Singleton
public class LossReporter {
  private static final Logger LOG = Logger.getLogger(LossReporter.class);

  private final StatusChecks checks;
  private final Counter gaps;

  LossReporter(StatusChecks checks, MeterRegistry metrics) {
    this.checks = checks;
    this.gaps = metrics.counter("turboprop.admin.transitions.gaps");
  }

  /** Call it once the gap is committed, so that the next status check asks for what is missing. */
  public void onGap(ExecutionRef execution, SequenceRange missed) {
    gaps.increment();
    checks.noteLoss();
    ExecutionLog.about(
        execution,
        () ->
            LOG.warnf(
                "Transitions %s to %s of %s are lost; see docs/operating/disasters.md",
                missed.getFirst(), missed.getLast(), Records.key(execution.getId())));
  }

  /** Speeds up the status checks if the transition shows that its cluster has lost records. */
  public void onRecorded(Transition transition) {
    String code = Phases.report(transition).getError().getCode();
    if (transition.getRestated() || code.equals("RecordsLost")) {
      checks.noteLoss();
    }
  }
}
