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
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.jspecify.annotations.Nullable;
import turboprop.runtime.machine.Decision;
import turboprop.state.v1.OutgoingBatch;

/**
 * One partition's part of a batch. A commit takes or refuses it as a whole. Its inputs stay in the
 * tenure's queues until then, so whatever is not committed is simply taken again.
 */
final class Slice<S, E, F> {
  private static final String UNKNOWN_KIND = "It has an event that only a newer Turboprop knows";

  /** A record that could not be read or decided. */
  record SetAside(ConsumerRecord<String, byte[]> record, String cause) {}

  /** The queue that something was taken from. */
  enum Origin {
    SETTLED,
    RESUMED,
    WAKE_UP,
    INHERITED,
    TIMER,
    MAIL,
    RECORD
  }

  /**
   * One thing taken from a queue.
   *
   * @param work null for a record that could not be read, or that is left to a later release
   * @param pending null for deferred work that only needs its commit
   */
  record Step<S, E, F>(Origin origin, @Nullable Work<S, E, F> work, @Nullable Pending<E> pending) {
    boolean isForLaterRelease() {
      return work == null && pending != null && !(pending.input instanceof Input.Dropped);
    }
  }

  final Tenure<S, E, F> tenure;
  final long deleteOutboxAfter;
  final long deleteOutboxThrough;
  final List<Step<S, E, F>> steps = new ArrayList<>();

  private final Shell<S, E, F> shell;
  private final Map<String, Work<S, E, F>> byEntity = new LinkedHashMap<>();
  private final List<String> forLaterRelease = new ArrayList<>(0);

  private Slice(Tenure<S, E, F> tenure, Shell<S, E, F> shell) {
    this.tenure = tenure;
    this.shell = shell;
    deleteOutboxAfter = tenure.outbox.deletedThrough();
    deleteOutboxThrough = tenure.outbox.acknowledgedThrough();
  }

  /**
   * Takes up to {@code limit} inputs of each kind. Timers come before events, since an event may
   * set a timer of the same name again. But a timer waits for the letters that were sent before it
   * fell due.
   */
  static <S, E, F> Slice<S, E, F> take(
      Tenure<S, E, F> tenure, Shell<S, E, F> shell, long nowMillis, int limit) {
    Slice<S, E, F> slice = new Slice<>(tenure, shell);
    if (tenure.isLeaving()) {
      tenure.mail.stream().limit(limit).forEach(slice::takeLetter);
    } else if (!slice.takeBacklog(limit)) {
      long until =
          tenure.mail.isEmpty()
              ? nowMillis
              : Math.min(nowMillis, tenure.mail.element().sentMillis());
      tenure.timers.due(until, limit).forEach(slice::takeTimer);
      tenure.mail.stream().limit(limit).forEach(slice::takeLetter);
      tenure
          .inbox
          .peek(limit)
          .forEach(
              record ->
                  slice.takeRecord(Origin.RECORD, record, null, tenure.lost().includes(record)));
    }
    return slice;
  }

  /**
   * Takes from the first queue of things that nothing newer may overtake. False if all are empty.
   */
  private boolean takeBacklog(int limit) {
    Deferrals<S, E, F> deferrals = tenure.deferrals;
    if (!deferrals.settled.isEmpty()) {
      deferrals.settled.stream().limit(limit).forEach(this::takeSettled);
    } else if (!deferrals.resumed.isEmpty()) {
      deferrals.resumed.stream()
          .limit(limit)
          .forEach(pending -> takeDeferred(Origin.RESUMED, pending));
    } else if (!tenure.toWake.isEmpty()) {
      tenure.toWake.stream().limit(limit).forEach(this::takeWakeUp);
    } else {
      tenure.inherited.stream()
          .limit(limit)
          .forEach(pending -> takeDeferred(Origin.INHERITED, pending));
    }
    return !steps.isEmpty();
  }

  /** Leaves the other steps, none of which has been decided in this batch, to a later one. */
  void keepFirst(int count) {
    while (steps.size() > count) {
      Step<S, E, F> last = steps.remove(steps.size() - 1);
      Work<S, E, F> work = last.work();
      if (work != null && last.origin() == Origin.SETTLED) {
        byEntity.remove(work.entity);
      } else if (work != null) {
        work.inputs.remove(work.inputs.size() - 1);
      }
    }
  }

  /** The next offset to read after this slice, by topic. */
  Map<String, Long> offsets() {
    Map<String, Long> offsets = new HashMap<>(tenure.offsets());
    for (Step<S, E, F> step : steps) {
      if (step.origin() == Origin.RECORD) {
        var record = Objects.requireNonNull(Objects.requireNonNull(step.pending()).record);
        offsets.put(record.topic(), record.offset() + 1);
      }
    }
    return offsets;
  }

  Collection<Work<S, E, F>> work() {
    return byEntity.values();
  }

  /** The work whose decisions the commit stores. */
  List<Work<S, E, F>> decided() {
    return byEntity.values().stream().filter(work -> !work.deferred).toList();
  }

  List<SetAside> setAside() {
    List<SetAside> records = new ArrayList<>(0);
    for (Pending<E> pending : doneWith()) {
      if (pending.record != null && pending.input instanceof Input.Dropped<E> dropped) {
        records.add(new SetAside(pending.record, dropped.cause()));
      }
    }
    return records;
  }

  /** The rows that the commit adds to the table {@code deferred}. */
  List<DeferredRecord> newlyDeferred() {
    List<DeferredRecord> rows = new ArrayList<>(0);
    for (int i = 0; i < steps.size(); i++) {
      Pending<E> pending = steps.get(i).pending();
      if (pending != null && pending.record != null && isNewlyDeferred(steps.get(i))) {
        var id = new DeferredRecord.Id(tenure.nextSerial(), i);
        rows.add(new DeferredRecord(id, pending.entity, pending.record));
      }
    }
    return rows;
  }

  /** The rows that the commit deletes from it. */
  List<DeferredRecord.Id> noLongerDeferred() {
    List<DeferredRecord.Id> ids = new ArrayList<>(0);
    for (Pending<E> pending : doneWith()) {
      if (pending.deferredAs != null) {
        ids.add(pending.deferredAs);
      }
    }
    return ids;
  }

  OutgoingBatch outgoing() {
    OutgoingBatch.Builder batch = OutgoingBatch.newBuilder();
    for (Work<S, E, F> work : work()) {
      if (!work.deferred && work.decision != null) {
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
    for (DeferredRecord row : newlyDeferred()) {
      Objects.requireNonNull(steps.get(row.id().position()).pending()).deferredAs = row.id();
    }
    tenure.advanceTo(offsets());
    tenure.inbox.removeFirst(count(Origin.RECORD));
    removeFrom(tenure.toWake, Origin.WAKE_UP);
    removeFrom(tenure.inherited, Origin.INHERITED);
    removeFrom(tenure.mail, Origin.MAIL);
    removeFrom(tenure.deferrals.resumed, Origin.RESUMED);
    tenure.suspects = Math.max(0, tenure.suspects - steps.size());
    for (Step<S, E, F> step : steps) {
      if (step.origin() == Origin.SETTLED) {
        tenure.deferrals.committed(tenure.deferrals.settled.remove());
      } else if (step.isForLaterRelease()) {
        tenure.deferrals.awaitUpgrade(Objects.requireNonNull(step.pending()).entity, UNKNOWN_KIND);
      }
    }
    for (Work<S, E, F> work : work()) {
      if (work.deferred) {
        tenure.deferrals.add(work);
      } else {
        updateTimers(work);
        tenure.deferrals.decided(work);
      }
    }
  }

  /** The commit was not taken, so the I/O that it began is of no use. */
  void cancel() {
    work().stream().filter(work -> work.deferred).forEach(work -> work.cancelled = true);
  }

  /** An earlier try at a fenced commit may have been taken, so its letters do not count as lost. */
  void perhapsCommitted() {
    removeFrom(tenure.mail, Origin.MAIL);
  }

  private boolean isNewlyDeferred(Step<S, E, F> step) {
    Work<S, E, F> work = step.work();
    boolean isDeferred = work == null ? step.isForLaterRelease() : work.deferred;
    return isDeferred && Objects.requireNonNull(step.pending()).deferredAs == null;
  }

  private List<Pending<E>> doneWith() {
    List<Pending<E>> done = new ArrayList<>();
    decided().forEach(work -> done.addAll(work.inputs));
    for (Step<S, E, F> step : steps) {
      if (step.work() == null && !step.isForLaterRelease()) {
        done.add(Objects.requireNonNull(step.pending()));
      }
    }
    return done;
  }

  private int count(Origin origin) {
    int count = 0;
    for (Step<S, E, F> step : steps) {
      count += step.origin() == origin ? 1 : 0;
    }
    return count;
  }

  private void removeFrom(Deque<?> queue, Origin origin) {
    for (int left = count(origin); left > 0; left--) {
      queue.remove();
    }
  }

  private void updateTimers(Work<S, E, F> work) {
    Timers timers = tenure.timers;
    for (Pending<E> pending : work.inputs) {
      if (pending.timer != null) {
        timers.cancel(work.entity, pending.timer);
      }
    }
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

  private void takeSettled(Work<S, E, F> work) {
    byEntity.put(work.entity, work);
    steps.add(new Step<>(Origin.SETTLED, work, null));
  }

  private void takeWakeUp(String entity) {
    Pending<E> pending = pending(entity, new Input.Takeover<>(), tenure.lost().any());
    pending.isTakeover = true;
    add(Origin.WAKE_UP, pending);
  }

  private void takeTimer(Timers.Timer timer) {
    boolean wasLost = tenure.lost().mayHaveFired(timer);
    Pending<E> pending = pending(timer.entity(), new Input.TimerDue<>(timer.name()), wasLost);
    pending.timer = timer.name();
    add(Origin.TIMER, pending);
  }

  private void takeLetter(Tenure.Letter<E> letter) {
    Pending<E> pending = new Pending<>(letter.entity(), new Input.Happened<>(letter.event()));
    pending.ifLost = letter.ifLost();
    add(Origin.MAIL, pending);
  }

  private void takeDeferred(Origin origin, Pending<E> pending) {
    if (pending.input instanceof Input.Unread) {
      var record = Objects.requireNonNull(pending.record);
      takeRecord(origin, record, pending.deferredAs, pending.wasLost());
    } else {
      add(origin, pending);
    }
  }

  private void takeRecord(
      Origin origin,
      ConsumerRecord<String, byte[]> record,
      DeferredRecord.@Nullable Id id,
      boolean wasLost) {
    Pending<E> pending = read(record, wasLost);
    pending.record = record;
    pending.deferredAs = id;
    if (pending.input instanceof Input.Dropped) {
      steps.add(new Step<>(origin, null, pending));
    } else if (pending.input.asEvent().filter(e -> isForLaterRelease(pending, e)).isPresent()) {
      forLaterRelease.add(pending.entity);
      steps.add(new Step<>(origin, null, pending));
    } else {
      add(origin, pending);
    }
  }

  /** So are the records behind such an event, which must not overtake it. */
  private boolean isForLaterRelease(Pending<E> pending, E event) {
    boolean isBehind =
        tenure.deferrals.awaitsUpgrade(pending.entity) || forLaterRelease.contains(pending.entity);
    return !shell.knows(event) || (isBehind && !shell.isTermination(event));
  }

  private Pending<E> read(ConsumerRecord<String, byte[]> record, boolean wasLost) {
    try {
      byte[] value = Objects.requireNonNull(record.value(), "The record has no value");
      Shell.Addressed<E> read = shell.read(record.topic(), value);
      // Under another key it may be in another partition, and give the entity a second owner.
      if (!(read.entity() + "/").startsWith(record.key() + "/")) {
        throw new IllegalArgumentException("The record's key is not that of what it is about");
      }
      return pending(Decision.storable(read.entity()), new Input.Happened<>(read.event()), wasLost);
    } catch (InvalidProtocolBufferException | RuntimeException e) {
      return new Pending<>("", new Input.Dropped<>(e.toString()));
    }
  }

  private Pending<E> pending(String entity, Input<E> input, boolean wasLost) {
    return new Pending<>(entity, wasLost ? new Input.AfterLoss<>(input) : input);
  }

  private void add(Origin origin, Pending<E> pending) {
    Work<S, E, F> work = byEntity.computeIfAbsent(pending.entity, this::newWork);
    steps.add(new Step<>(origin, work, pending));
    work.inputs.add(pending);
  }

  private Work<S, E, F> newWork(String entity) {
    Work<S, E, F> work = new Work<>(tenure, entity);
    work.deferred = tenure.deferrals.isWaiting(entity);
    return work;
  }
}
