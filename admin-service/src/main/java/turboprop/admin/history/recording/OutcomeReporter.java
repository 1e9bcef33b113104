package turboprop.admin.history.recording;

import flyteidl.core.WorkflowExecution.Phase;
import io.micrometer.core.instrument.Counter;
import io.micrometer.core.instrument.MeterRegistry;
import io.quarkus.runtime.Startup;
import jakarta.inject.Singleton;
import java.util.List;
import java.util.Locale;
import turboprop.admin.launch.launcher.ExecutionSpans;
import turboprop.v1.Transition;

/** Counts and traces each execution's end, once. */
@Startup
@Singleton
public final class OutcomeReporter {
  private final MeterRegistry meters;
  private final ExecutionSpans spans;

  OutcomeReporter(MeterRegistry meters, ExecutionSpans spans) {
    this.meters = meters;
    this.spans = spans;
    // Prometheus sees no increase in a series that begins at 1.
    List.of(Phase.SUCCEEDED, Phase.FAILED, Phase.ABORTED).forEach(this::counter);
  }

  /** Call it once the outcome is committed. */
  public void recorded(Transition last) {
    counter(last.getExecutionChanged().getPhase()).increment();
    spans.ended(last);
  }

  private Counter counter(Phase phase) {
    return meters.counter(
        "turboprop.admin.executions.ended", "phase", phase.name().toLowerCase(Locale.ROOT));
  }
}
