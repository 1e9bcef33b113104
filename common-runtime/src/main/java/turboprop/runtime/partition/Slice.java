package turboprop.runtime.partition;

import com.google.protobuf.InvalidProtocolBufferException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Deque;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.jspecify.annotations.Nullable;
import turboprop.runtime.machine.Decision;
import turboprop.state.v1.OutgoingBatch;

/**
 * One partition's part of a batch. A commit takes or refuses it as a whole. Its inputs stay in the
 * tenure's queues until then, so whatever is not committed is simply taken again.
 */
final class Slice<S, E, F> {
  /** A record that could not be read or decided. */
  record SetAside(ConsumerRecord<String, byte[]> record, String cause) {}

  enum Origin {
    WAKE_UP,
    TIMER,
    MAIL,
    RECORD
  }

  /**
   * One thing taken from a queue.
   *
   * @param work null for a record that could not be read
   * @param index its place among the work's inputs
   */
  record Step<S, E, F>(Origin origin, @Nullable Work<S, E, F> work, int index) {}

  final Tenure<E> tenure;
  final long deleteOutboxAfter;
  final long deleteOutboxThrough;
  final List<SetAside> setAside = new ArrayList<>(0);
  final List<Step<S, E, F>> steps = new ArrayList<>();

  private final Map<String, Work<S, E, F>> byEntity = new LinkedHashMap<>();
  private final List<ConsumerRecord<String, byte[]>> records = new ArrayList<>();

  private Slice(Tenure<E> tenure) {
    this.tenure = tenure;
    deleteOutboxAfter = tenure.outbox.deletedThrough();
    deleteOutboxThrough = tenure.outbox.acknowledgedThrough();
  }

  /**
   * Takes up to {@code limit} inputs of each kind. Timers come before events, since an event may
   * set a timer of the same name again. But a timer waits for the letters that were sent before it
   * fell due.
   */
  static <S, E, F> Slice<S, E, F> take(
      Tenure<E> tenure, Shell<S, E, F> shell, long nowMillis, int limit) {
    Slice<S, E, F> slice = new Slice<>(tenure);
    if (!tenure.toWake.isEmpty() && !tenure.isLeaving()) {
      tenure.toWake.stream().limit(limit).forEach(slice::takeWakeUp);
      return slice;
    }
    if (!tenure.isLeaving()) {
      long until =
          tenure.mail.isEmpty()
              ? nowMillis
              : Math.min(nowMillis, tenure.mail.element().sentMillis());
      tenure.timers.due(until, limit).forEach(slice::takeTimer);
    }
    tenure.mail.stream().limit(limit).forEach(slice::takeLetter);
    if (!tenure.isLeaving()) {
      tenure.inbox.peek(limit).forEach(record -> slice.takeRecord(record, shell));
    }
    return slice;
  }

  /** Leaves the other steps, none of which has been decided, to a later batch. */
  void keepFirst(int count) {
    while (steps.size() > count) {
      Step<S, E, F> last = steps.remove(steps.size() - 1);
      if (last.origin() == Origin.RECORD) {
        var record = records.remove(records.size() - 1);
        setAside.removeIf(aside -> aside.record().equals(record));
      }
      Work<S, E, F> work = last.work();
      if (work != null) {
        work.inputs.remove(last.index());
        work.takenOver &= last.origin() != Origin.WAKE_UP;
        if (last.origin() == Origin.TIMER) {
          work.firedTimers.remove(work.firedTimers.size() - 1);
        }
      }
    }
  }

  /** The next offset to read after this slice, by topic. */
  Map<String, Long> offsets() {
    Map<String, Long> offsets = new HashMap<>(tenure.offsets());
    records.forEach(record -> offsets.put(record.topic(), record.offset() + 1));
    return offsets;
  }

  Collection<Work<S, E, F>> work() {
    return byEntity.values();
  }

  OutgoingBatch outgoing() {
    OutgoingBatch.Builder batch = OutgoingBatch.newBuilder();
    for (Work<S, E, F> work : work()) {
      if (work.decision != null) {
        batch.addAllRecords(work.decision.records());
      }
    }
    return batch.build();
  }

  /** Brings the partition's memory in line with the commit, and publishes. */
  void committed() {
    OutgoingBatch outgoing = outgoing();
    tenure.outbox.markDeletedThrough(deleteOutboxThrough);
    if (outgoing.getRecordsCount() > 0) {
      tenure.outbox.add(tenure.nextSerial(), outgoing);
    }
    tenure.advanceTo(offsets());
    tenure.inbox.removeFirst(records.size());
    removeFrom(tenure.toWake, Origin.WAKE_UP);
    removeFrom(tenure.mail, Origin.MAIL);
    tenure.suspects = Math.max(0, tenure.suspects - steps.size());
    work().forEach(this::updateTimers);
  }

  /** An earlier try at a fenced commit may have been taken, so its letters do not count as lost. */
  void perhapsCommitted() {
    removeFrom(tenure.mail, Origin.MAIL);
  }

  private void removeFrom(Deque<?> queue, Origin origin) {
    for (Step<S, E, F> step : steps) {
      if (step.origin() == origin) {
        queue.remove();
      }
    }
  }

  private void updateTimers(Work<S, E, F> work) {
    Timers timers = tenure.timers;
    work.firedTimers.forEach(name -> timers.cancel(work.entity, name));
    Decision<F> decision = work.decision;
    if (decision == null) {
      return;
    }
    if (decision.cleared()) {
      timers.cancelAll(work.entity);
    }
    decision
        .timers()
        .forEach(
            (name, dueAt) ->
                dueAt.ifPresentOrElse(
                    at -> timers.set(new Timers.Timer(work.entity, name, Timers.millis(at))),
                    () -> timers.cancel(work.entity, name)));
  }

  private void takeWakeUp(String entity) {
    add(Origin.WAKE_UP, entity, new Input.Takeover<>()).takenOver = true;
  }

  private void takeTimer(Timers.Timer timer) {
    String name = timer.name();
    add(Origin.TIMER, timer.entity(), new Input.TimerDue<>(name)).firedTimers.add(name);
  }

  private void takeLetter(Tenure.Letter<E> letter) {
    add(Origin.MAIL, letter.entity(), new Input.Happened<>(letter.event(), Optional.empty()));
  }

  private void takeRecord(ConsumerRecord<String, byte[]> record, Shell<S, E, F> shell) {
    records.add(record);
    try {
      byte[] value = Objects.requireNonNull(record.value(), "The record has no value");
      Shell.Addressed<E> read = shell.read(record.topic(), value);
      // Under another key it may be in another partition, and give the entity a second owner.
      if (!(read.entity() + "/").startsWith(record.key() + "/")) {
        throw new IllegalArgumentException("The record's key is not that of what it is about");
      }
      Input<E> input = new Input.Happened<>(read.event(), Optional.of(record));
      add(Origin.RECORD, Decision.storable(read.entity()), input);
    } catch (InvalidProtocolBufferException | RuntimeException e) {
      setAside.add(new SetAside(record, e.toString()));
      steps.add(new Step<>(Origin.RECORD, null, 0));
    }
  }

  private Work<S, E, F> add(Origin origin, String entity, Input<E> input) {
    Work<S, E, F> work = byEntity.computeIfAbsent(entity, id -> new Work<>(this, id));
    steps.add(new Step<>(origin, work, work.inputs.size()));
    work.inputs.add(input);
    return work;
  }
}
