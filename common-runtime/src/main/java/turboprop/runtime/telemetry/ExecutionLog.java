package turboprop.runtime.telemetry;

import com.google.protobuf.InvalidProtocolBufferException;
import flyteidl.core.WorkflowExecution;
import java.util.List;
import org.jboss.logging.Logger;
import org.jboss.logging.MDC;
import turboprop.runtime.machine.Records;
import turboprop.state.v1.Outgoing;
import turboprop.v1.ExecutionRef;
import turboprop.v1.Transition;
import turboprop.workflow.Protos;

/** Adds an execution's fields to log lines, and logs each execution's progress. */
public final class ExecutionLog {
  private static final Logger LOG = Logger.getLogger(ExecutionLog.class);
  private static final List<String> FIELDS = List.of("project", "domain", "name", "traceId");

  private ExecutionLog() {}

  /** Runs {@code logging} with the execution's fields in this thread's log context. */
  public static void about(ExecutionRef execution, Runnable logging) {
    about(Records.entity(execution), logging);
  }

  /** Takes a {@link Records#entity}, or a {@link Records#key}, which gives no trace id. */
  public static void about(String entity, Runnable logging) {
    String[] parts = entity.split("/", FIELDS.size());
    if (parts.length == FIELDS.size()) {
      parts[parts.length - 1] = TraceIds.trace(parts[parts.length - 1]);
    }
    for (int i = 0; i < parts.length && !entity.isEmpty(); i++) {
      MDC.put(FIELDS.get(i), parts[i]);
    }
    try {
      logging.run();
    } finally {
      FIELDS.forEach(MDC::remove);
    }
  }

  /** Decides from the record's type alone, so that most records are never parsed. */
  static void published(Outgoing record) {
    if (record.getType().equals("turboprop.execution.accepted")) {
      about(
          entity(record),
          () -> LOG.infof("Execution %s is sent to %s", record.getKey(), record.getTopic()));
    } else if (record.getType().equals("turboprop.transition.execution_changed")) {
      phaseChanged(record);
    } else if (LOG.isDebugEnabled() && PublishListener.isAboutAnExecution(record)) {
      about(entity(record), () -> LOG.debugf("Published %s %s", record.getType(), record.getId()));
    }
  }

  private static void phaseChanged(Outgoing record) {
    try {
      WorkflowExecution.Phase phase =
          Protos.parse(Transition.parser(), record.getValue()).getExecutionChanged().getPhase();
      Logger.Level level =
          phase == WorkflowExecution.Phase.QUEUED ? Logger.Level.DEBUG : Logger.Level.INFO;
      about(entity(record), () -> LOG.logf(level, "Execution %s is %s", record.getKey(), phase));
    } catch (InvalidProtocolBufferException e) {
      LOG.debugf(e, "Cannot read %s", record.getId());
    }
  }

  private static String entity(Outgoing record) {
    return record.getKey() + "/" + PublishListener.uid(record);
  }
}
