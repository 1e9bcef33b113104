package turboprop.admin.history.reconcile;

import io.micrometer.core.instrument.Counter;
import io.micrometer.core.instrument.MeterRegistry;
import jakarta.inject.Singleton;
import java.time.Instant;
import org.jboss.logging.Logger;
import turboprop.admin.base.outbox.Transaction;
import turboprop.admin.launch.placement.Topology;
import turboprop.runtime.machine.Records;
import turboprop.runtime.telemetry.ExecutionLog;
import turboprop.v1.AbortRequested;
import turboprop.v1.ExecutionEvent;
import turboprop.v1.ExecutionRef;
import turboprop.v1.SequenceRange;
import turboprop.v1.Transition;
import turboprop.workflow.Times;

/** Acts on the losses that show in the transitions, and tells operators of them. */
@Singleton
public class Losses {
  private static final Logger LOG = Logger.getLogger(Losses.class);
  private static final String UNKNOWN =
      "StateLost: admin's database has no record of this execution";

  private final Topology topology;
  private final StatusChecks checks;
  private final Counter gaps;
  private final Counter unknown;

  Losses(Topology topology, StatusChecks checks, MeterRegistry metrics) {
    this.topology = topology;
    this.checks = checks;
    this.gaps = metrics.counter("turboprop.admin.transitions.gaps");
    this.unknown = metrics.counter("turboprop.admin.transitions.unknown");
  }

  /** Call once the gap is committed, so that the next check names it. */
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

  /** A cluster may have met a loss that admin cannot see. */
  public void onRecorded(Transition transition) {
    String code =
        (transition.hasElementChanged()
                ? transition.getElementChanged().getReport()
                : transition.getAttemptChanged().getReport())
            .getError()
            .getCode();
    if (transition.getRestated() || code.equals("RecordsLost")) {
      checks.noteLoss();
    }
  }

  /** Nobody could see or terminate an execution whose launch admin's database has lost. */
  public void abortUnknown(Transaction transaction, Transition latest) {
    ExecutionRef execution = latest.getExecution().getRef();
    if (!topology.clusters().contains(execution.getCluster())) {
      return;
    }
    AbortRequested.Builder abort =
        AbortRequested.newBuilder()
            .setCause(UNKNOWN)
            .setInfo(latest.getExecution())
            .setNextSequence(latest.getSequence() + 1);
    ExecutionEvent event =
        ExecutionEvent.newBuilder().setExecution(execution).setAbortRequested(abort).build();
    transaction.announce(Records.of(event, Times.timestamp(Instant.now())));
    transaction.afterCommit(() -> reportUnknown(execution));
  }

  private void reportUnknown(ExecutionRef execution) {
    unknown.increment();
    checks.noteLoss();
    ExecutionLog.about(
        execution,
        () ->
            LOG.warnf(
                "Aborting %s on cluster %s, since admin's database has no record of it",
                Records.key(execution.getId()), execution.getCluster()));
  }
}
