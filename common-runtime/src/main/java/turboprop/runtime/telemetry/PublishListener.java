package turboprop.runtime.telemetry;

import jakarta.inject.Singleton;
import turboprop.state.v1.Outgoing;

/**
 * Logs and traces each record that Kafka has acknowledged. Every change to an execution produces a
 * record, so the state machines need no logging or tracing code, and nothing uncommitted is
 * reported.
 */
@Singleton
public class PublishListener {
  private final Tracing tracing;

  PublishListener(Tracing tracing) {
    this.tracing = tracing;
  }

  /** Runs on the producer's network thread. */
  public void acknowledged(Outgoing record) {
    ExecutionLog.published(record);
    if (tracing.isOn() && isAboutAnExecution(record)) {
      tracing.published(record);
    }
  }

  static boolean isAboutAnExecution(Outgoing record) {
    String type = record.getType();
    return type.startsWith("turboprop.transition.")
        || type.startsWith("turboprop.execution.")
        || type.startsWith("turboprop.task_");
  }

  static String uid(Outgoing record) {
    return record.getId().split("/", 2)[0];
  }
}
