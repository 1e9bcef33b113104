package turboprop.runtime.partition;

import com.google.protobuf.InvalidProtocolBufferException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import turboprop.runtime.machine.Decision;
import turboprop.state.v1.OutgoingBatch;

/** One partition's part of a batch. A commit takes or refuses it as a whole. */
final class Slice<S, E, F> {
  /** A record that could not be read or decided. */
  record SetAside(ConsumerRecord<String, byte[]> record, String cause) {}

  final Tenure<E> tenure;
  final Map<String, Long> offsets;
  final long deleteOutboxAfter;
  final long deleteOutboxThrough;
  final List<SetAside> setAside = new ArrayList<>(0);

  private final Map<String, Work<S, E, F>> byEntity = new LinkedHashMap<>();
  private int recordCount;

  private Slice(Tenure<E> tenure) {
    this.tenure = tenure;
    offsets = new HashMap<>(tenure.offsets());
    deleteOutboxAfter = tenure.outbox.deletedThrough();
    deleteOutboxThrough = tenure.outbox.acknowledgedThrough();
  }

  /**
   * Takes up to {@code limit} inputs of each kind. Timers come before events, since an event may
   * set a timer of the same name again.
   */
  static <S, E, F> Slice<S, E, F> take(
      Tenure<E> tenure, Shell<S, E, F> shell, long nowMillis, int limit) {
    Slice<S, E, F> slice = new Slice<>(tenure);
    if (!tenure.toWake.isEmpty() && !tenure.isLeaving()) {
      slice.takeWakeUps(limit);
      return slice;
    }
    if (!tenure.isLeaving()) {
      tenure.timers.due(nowMillis, limit).forEach(slice::takeTimer);
    }
    slice.takeMail(limit);
    if (!tenure.isLeaving()) {
      tenure.inbox.peek(limit).forEach(record -> slice.takeRecord(record, shell));
    }
    return slice;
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
    tenure.advanceTo(offsets);
    tenure.inbox.removeFirst(recordCount);
    work().forEach(this::updateTimers);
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

  private void takeWakeUps(int limit) {
    while (byEntity.size() < limit && !tenure.toWake.isEmpty()) {
      Work<S, E, F> work = workOf(tenure.toWake.remove());
      work.takenOver = true;
      work.inputs.add(new Input.Takeover<>());
    }
  }

  private void takeTimer(Timers.Timer timer) {
    Work<S, E, F> work = workOf(timer.entity());
    work.firedTimers.add(timer.name());
    work.inputs.add(new Input.TimerDue<>(timer.name()));
  }

  private void takeMail(int limit) {
    for (int taken = 0; taken < limit && !tenure.mail.isEmpty(); taken++) {
      Shell.Addressed<E> news = tenure.mail.remove();
      workOf(news.entity()).inputs.add(new Input.Happened<>(news.event(), Optional.empty()));
    }
  }

  private void takeRecord(ConsumerRecord<String, byte[]> record, Shell<S, E, F> shell) {
    recordCount++;
    offsets.put(record.topic(), record.offset() + 1);
    try {
      byte[] value = Objects.requireNonNull(record.value(), "The record has no value");
      Shell.Addressed<E> read = shell.read(record.topic(), value);
      Input<E> input = new Input.Happened<>(read.event(), Optional.of(record));
      workOf(Decision.storable(read.entity())).inputs.add(input);
    } catch (InvalidProtocolBufferException | RuntimeException e) {
      setAside.add(new SetAside(record, e.toString()));
    }
  }

  private Work<S, E, F> workOf(String entity) {
    return byEntity.computeIfAbsent(entity, id -> new Work<>(this, id));
  }
}
