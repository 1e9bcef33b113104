package turboprop.gateway.core.attempt;

import com.google.protobuf.ByteString;
import com.google.protobuf.InvalidProtocolBufferException;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.Consumer;
import turboprop.gateway.core.task.Samples;
import turboprop.runtime.machine.ContentNames;
import turboprop.runtime.machine.Decision;
import turboprop.runtime.machine.EntityActivity;
import turboprop.runtime.machine.Fault;
import turboprop.state.v1.Outgoing;
import turboprop.v1.TaskStatus;

/** Stands in for the partition runtime, for one execution. Each method gives the effects. */
public final class Bench {
  static final Duration STOP_TIMEOUT = Duration.ofMinutes(1);

  private AttemptMachine machine = new AttemptMachine(STOP_TIMEOUT);
  private final Map<String, ByteString> rows = new TreeMap<>();
  private final Map<String, Instant> timers = new TreeMap<>();
  private final List<TaskStatus> statuses = new ArrayList<>();
  private ExecutionAttempts state = ExecutionAttempts.restore(rows);
  private Instant now = Instant.EPOCH;

  public List<AttemptEffect> decide(AttemptEvent event) {
    try {
      return commit(decision -> machine.onEvent(state, event, decision));
    } catch (IllegalArgumentException e) {
      state = ExecutionAttempts.restore(rows);
      var fault = new Fault<>(Optional.of(event), e.toString());
      return commit(decision -> machine.onFault(state, fault, decision));
    }
  }

  /** The takeover, and then the timers that are due. */
  public List<AttemptEffect> takeOver() {
    machine = new AttemptMachine(STOP_TIMEOUT);
    state = ExecutionAttempts.salvage(Samples.EXECUTION, rows);
    var effects = new ArrayList<>(commit(decision -> machine.onTakeover(state, decision)));
    effects.addAll(advance(Duration.ZERO));
    return effects;
  }

  /** No timer fires while there is no owner. */
  List<AttemptEffect> takeOverAfter(Duration outage) {
    now = now.plus(outage);
    return takeOver();
  }

  /** The database goes back to the rows that it has now when the result is run. */
  public Runnable backUp() {
    Map<String, ByteString> kept = Map.copyOf(rows);
    return () -> {
      rows.clear();
      rows.putAll(kept);
    };
  }

  public List<AttemptEffect> takeOverAfterLoss() {
    state = ExecutionAttempts.salvage(Samples.EXECUTION, rows);
    afterLoss(Optional.empty());
    return takeOver();
  }

  public List<AttemptEffect> afterLoss(Optional<AttemptEvent> event) {
    return commit(decision -> machine.onLoss(state, event, decision));
  }

  void damage(String row) {
    rows.replace(row, ByteString.fromHex("ff"));
  }

  List<AttemptEffect> advance(Duration time) {
    now = now.plus(time);
    List<String> due =
        timers.entrySet().stream()
            .filter(timer -> !timer.getValue().isAfter(now))
            .map(Map.Entry::getKey)
            .toList();
    due.forEach(timers::remove);
    return commit(decision -> due.forEach(timer -> machine.onTimer(state, timer, decision)));
  }

  Map<String, ByteString> rows() {
    return Map.copyOf(rows);
  }

  public List<TaskStatus> statuses() {
    return statuses;
  }

  /** Whether nothing but the tombstone is left. */
  boolean hasEnded() {
    return machine.activity(state) == EntityActivity.ENDED && rows.size() == 1 && timers.isEmpty();
  }

  private List<AttemptEffect> commit(Consumer<Decision<AttemptEffect>> step) {
    var decision = new Decision<AttemptEffect>(now, new ContentNames("/store"));
    step.accept(decision);
    decision
        .rows()
        .forEach(
            (row, value) ->
                value.ifPresentOrElse(
                    v -> rows.put(row, v.toByteString()), () -> rows.remove(row)));
    decision
        .timers()
        .forEach(
            (timer, due) ->
                due.ifPresentOrElse(at -> timers.put(timer, at), () -> timers.remove(timer)));
    decision.records().stream().map(Bench::status).forEach(statuses::add);
    return decision.effects();
  }

  private static TaskStatus status(Outgoing record) {
    try {
      return TaskStatus.parseFrom(record.getValue());
    } catch (InvalidProtocolBufferException e) {
      throw new AssertionError(e);
    }
  }
}
