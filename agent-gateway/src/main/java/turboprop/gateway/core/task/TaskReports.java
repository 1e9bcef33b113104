package turboprop.gateway.core.task;

import com.google.protobuf.ByteString;
import flyteidl.core.ExecutionError;
import flyteidl.core.ExecutionError.ErrorKind;
import flyteidl.core.TaskExecution.Phase;
import java.time.Instant;
import turboprop.v1.AttemptReport;
import turboprop.v1.Data;
import turboprop.workflow.Times;

/** Makes the reports that runners send. */
public final class TaskReports {
  private TaskReports() {}

  public static AttemptReport progress(Phase phase, String reason) {
    return AttemptReport.newBuilder().setPhase(phase).setReason(reason).build();
  }

  public static AttemptReport succeeded(Data outputs) {
    return AttemptReport.newBuilder().setPhase(Phase.SUCCEEDED).setOutputs(outputs).build();
  }

  public static AttemptReport aborted() {
    return AttemptReport.newBuilder().setPhase(Phase.ABORTED).build();
  }

  public static AttemptReport permanentUserFailure(String code, String message) {
    return failed(ErrorKind.USER, code, message).build();
  }

  /** Another attempt comes out of the task's own retries. */
  public static AttemptReport retryableUserFailure(String code, String message) {
    return failed(ErrorKind.USER, code, message).setRecoverable(true).build();
  }

  public static AttemptReport permanentSystemFailure(String code, String message) {
    return failed(ErrorKind.SYSTEM, code, message).build();
  }

  /** Another attempt comes out of the platform's budget. */
  public static AttemptReport retryableSystemFailure(String code, String message) {
    return failed(ErrorKind.SYSTEM, code, message).setRecoverable(true).build();
  }

  public static AttemptReport.Builder failed(ErrorKind kind, String code, String message) {
    return AttemptReport.newBuilder()
        .setPhase(Phase.FAILED)
        .setError(ExecutionError.newBuilder().setKind(kind).setCode(code).setMessage(message));
  }

  /** The work had ended by this time. A report that knows an earlier one keeps it. */
  public static AttemptReport endedBy(AttemptReport report, Instant time) {
    return report.hasEndedAt() && Times.instant(report.getEndedAt()).isBefore(time)
        ? report
        : report.toBuilder().setEndedAt(Times.timestamp(time)).build();
  }

  public static boolean isFinal(AttemptReport report) {
    Phase phase = report.getPhase();
    return phase == Phase.SUCCEEDED || phase == Phase.FAILED || phase == Phase.ABORTED;
  }

  /** Drops the middle of a long text, since a stack trace says most at its two ends. */
  public static String shortened(String text, int maxBytes) {
    ByteString bytes = ByteString.copyFromUtf8(text);
    if (bytes.size() <= maxBytes) {
      return text;
    }
    String gap = "\n[... shortened from " + bytes.size() + " bytes ...]\n";
    int half = (maxBytes - gap.length()) / 2;
    int headEnd = half;
    while (continuesCharacter(bytes.byteAt(headEnd))) {
      headEnd--;
    }
    int tailStart = bytes.size() - half;
    while (tailStart < bytes.size() && continuesCharacter(bytes.byteAt(tailStart))) {
      tailStart++;
    }
    return bytes.substring(0, headEnd).toStringUtf8()
        + gap
        + bytes.substring(tailStart).toStringUtf8();
  }

  private static boolean continuesCharacter(byte utf8) {
    return (utf8 & 0xC0) == 0x80;
  }
}
