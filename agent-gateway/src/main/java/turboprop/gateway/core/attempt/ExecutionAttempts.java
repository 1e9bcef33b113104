package turboprop.gateway.core.attempt;

import com.google.protobuf.ByteString;
import com.google.protobuf.InvalidProtocolBufferException;
import com.google.protobuf.Parser;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import turboprop.gateway.core.task.TaskReports;
import turboprop.runtime.machine.Decision;
import turboprop.runtime.machine.NewerRelease;
import turboprop.runtime.machine.Records;
import turboprop.state.v1.CommandLedger;
import turboprop.state.v1.LiveAttempt;
import turboprop.v1.AttemptId;
import turboprop.v1.ExecutionRef;
import turboprop.v1.LaunchAttempt;
import turboprop.v1.SequenceRange;
import turboprop.v1.TaskCommand;
import turboprop.workflow.Protos;

/** One execution's live attempts. Each change to them is also recorded as a change to a row. */
public final class ExecutionAttempts {
  private static final int FORMAT = 1;
  private static final String LEDGER_ROW = "ledger";
  public static final String ATTEMPT_ROW = "attempt/";
  private static final String LAUNCH_ROW = "launch/";
  private static final int MAX_GAPS = 64;

  private final Map<String, LiveAttempt> live = new TreeMap<>();

  /** Launches are large, and only a takeover reads them, so those of new attempts are not kept. */
  private final Map<String, LaunchAttempt> restoredLaunches = new TreeMap<>();

  private CommandLedger ledger = CommandLedger.getDefaultInstance();

  private ExecutionAttempts() {}

  /** Throws {@link IllegalStateException} for rows that this version cannot read. */
  public static ExecutionAttempts restore(Map<String, ByteString> rows) {
    var attempts = new ExecutionAttempts();
    try {
      attempts.ledger =
          Protos.parse(CommandLedger.parser(), rows.getOrDefault(LEDGER_ROW, ByteString.EMPTY));
      if (attempts.ledger.getFormat() > FORMAT) {
        throw new NewerRelease(
            "Cannot read attempts in format %d: this gateway knows formats up to %d"
                .formatted(attempts.ledger.getFormat(), FORMAT));
      }
      for (Map.Entry<String, ByteString> row : rows.entrySet()) {
        attempts.restoreRow(row.getKey(), row.getValue());
      }
    } catch (InvalidProtocolBufferException e) {
      throw new IllegalStateException("Cannot decode a stored attempt: " + e.getMessage(), e);
    }
    return attempts;
  }

  /**
   * Restores the state although some rows cannot be decoded. An attempt whose own row is damaged
   * fails with its stop unconfirmed, so that propeller does not wait for it for ever.
   */
  public static ExecutionAttempts salvage(ExecutionRef execution, Map<String, ByteString> rows) {
    Map<String, ByteString> mended = new TreeMap<>(rows);
    rows.forEach(
        (row, value) -> {
          if (row.equals(LEDGER_ROW) && !decodes(CommandLedger.parser(), value)) {
            mended.put(
                row, CommandLedger.newBuilder().setExecution(execution).build().toByteString());
          } else if (row.startsWith(ATTEMPT_ROW) && !decodes(LiveAttempt.parser(), value)) {
            mended.put(row, standIn(row.substring(ATTEMPT_ROW.length())).toByteString());
          } else if (row.startsWith(LAUNCH_ROW) && !decodes(LaunchAttempt.parser(), value)) {
            mended.remove(row);
          }
        });
    return restore(mended);
  }

  private static LiveAttempt standIn(String name) {
    return LiveAttempt.newBuilder()
        .setId(Records.attempt(name))
        .setStage(LiveAttempt.Stage.STOPPING)
        .setVersion(AttemptLifecycle.LAST_VERSION - 1)
        .setVerdict(
            TaskReports.permanentSystemFailure(
                "StateUnreadable", "The gateway cannot decode what it stored about this attempt"))
        .build();
  }

  private static boolean decodes(Parser<?> parser, ByteString value) {
    try {
      Protos.parse(parser, value);
      return true;
    } catch (InvalidProtocolBufferException e) {
      return false;
    }
  }

  private void restoreRow(String row, ByteString value) throws InvalidProtocolBufferException {
    if (row.startsWith(ATTEMPT_ROW)) {
      live.put(row.substring(ATTEMPT_ROW.length()), Protos.parse(LiveAttempt.parser(), value));
    } else if (row.startsWith(LAUNCH_ROW)) {
      restoredLaunches.put(
          row.substring(LAUNCH_ROW.length()), Protos.parse(LaunchAttempt.parser(), value));
    }
  }

  ExecutionRef execution() {
    return ledger.getExecution();
  }

  /** False for a repeated command. Skipped sequence numbers are noted, and never run. */
  boolean accept(TaskCommand command, Decision<?> decision) {
    if (ledger.hasExecution() && command.getSequence() <= ledger.getLastSequence()) {
      return false;
    }
    CommandLedger.Builder next =
        ledger.toBuilder()
            .setFormat(FORMAT)
            .setExecution(command.getExecution())
            .setLastSequence(command.getSequence());
    long before = command.hasCheck() ? command.getSequence() : command.getSequence() - 1;
    // A ledger that was salvaged names its execution, but no longer knows what has arrived.
    boolean isSalvaged = ledger.hasExecution() && ledger.getFormat() == 0;
    if (before > ledger.getLastSequence() && !isSalvaged) {
      next.addMissed(
          SequenceRange.newBuilder().setFirst(ledger.getLastSequence() + 1).setLast(before));
      if (next.getMissedCount() > MAX_GAPS) {
        next.removeMissed(0);
      }
    }
    ledger = next.build();
    decision.put(LEDGER_ROW, ledger);
    return true;
  }

  long lastSequence() {
    return ledger.getLastSequence();
  }

  /** True only if the command is known never to have arrived. */
  boolean missed(long sequence) {
    return ledger.getMissedList().stream()
        .anyMatch(gap -> gap.getFirst() <= sequence && sequence <= gap.getLast());
  }

  Optional<LiveAttempt> find(AttemptId id) {
    return named(Records.name(id));
  }

  Optional<LiveAttempt> named(String name) {
    return Optional.ofNullable(live.get(name));
  }

  List<LiveAttempt> all() {
    return List.copyOf(live.values());
  }

  boolean isEmpty() {
    return live.isEmpty();
  }

  void add(LiveAttempt attempt, LaunchAttempt launch, Decision<?> decision) {
    decision.put(LAUNCH_ROW + Records.name(attempt.getId()), launch);
    update(attempt, decision);
  }

  void update(LiveAttempt attempt, Decision<?> decision) {
    String name = Records.name(attempt.getId());
    live.put(name, attempt);
    decision.put(ATTEMPT_ROW + name, attempt);
  }

  void remove(AttemptId id, Decision<?> decision) {
    String name = Records.name(id);
    live.remove(name);
    restoredLaunches.remove(name);
    decision.delete(ATTEMPT_ROW + name);
    decision.delete(LAUNCH_ROW + name);
  }

  /** Whether an earlier owner stored the attempt, and this one has not yet taken it up. */
  boolean awaitsTakeover(AttemptId id) {
    return restoredLaunches.containsKey(Records.name(id));
  }

  LaunchAttempt takeRestoredLaunch(AttemptId id) {
    LaunchAttempt launch = restoredLaunches.remove(Records.name(id));
    if (launch == null) {
      throw new IllegalStateException("The launch of " + Records.name(id) + " is not stored");
    }
    return launch;
  }
}
