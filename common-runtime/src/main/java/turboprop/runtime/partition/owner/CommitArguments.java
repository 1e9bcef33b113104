package turboprop.runtime.partition.owner;

import com.google.protobuf.MessageLite;
import io.vertx.core.buffer.Buffer;
import io.vertx.mutiny.sqlclient.Tuple;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Set;
import java.util.function.Function;
import java.util.function.IntFunction;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import turboprop.runtime.machine.Decision;
import turboprop.runtime.machine.EntityActivity;
import turboprop.runtime.machine.Machine;
import turboprop.runtime.partition.store.DeferredRecord;
import turboprop.runtime.partition.store.PartitionTimers;
import turboprop.state.v1.OutgoingBatch;

/** Lays a decided batch out as the arguments of the SQL function {@code commit_batch}. */
final class CommitArguments<S, E, F> {
  private record RowChange(String entity, String name, @Nullable Buffer value) {}

  private record TimerChange(String entity, String name, int partition, @Nullable Long due) {}

  private record ActivityChange(
      String entity, @Nullable Integer partition, @Nullable Long expiry) {}

  private record Deferral(int partition, DeferredRecord row) {}

  private record Resumption(int partition, DeferredRecord.Id id) {}

  private final List<Deferral> deferrals = new ArrayList<>(0);
  private final List<Resumption> resumptions = new ArrayList<>(0);
  private final List<PartitionBatch<S, E, F>> parts;
  private final List<String> cleared = new ArrayList<>();
  private final List<RowChange> rows = new ArrayList<>();
  private final List<TimerChange> timers = new ArrayList<>();
  private final List<ActivityChange> activities = new ArrayList<>();

  /** The parts must be in partition order, because PostgreSQL locks them in the order given. */
  CommitArguments(
      List<PartitionBatch<S, E, F>> parts, Machine<S, E, F> machine, long tombstoneExpiry) {
    this.parts = parts;
    for (PartitionBatch<S, E, F> part : parts) {
      int partition = part.lease.partition;
      part.newlyDeferred().forEach(row -> deferrals.add(new Deferral(partition, row)));
      part.noLongerDeferred().forEach(id -> resumptions.add(new Resumption(partition, id)));
      for (EntityWork<S, E, F> work : part.decided()) {
        addFiredTimers(work);
        if (work.decision != null && work.cached != null) {
          addChanges(work, work.decision);
          EntityActivity stored = work.isTakenOver() ? EntityActivity.BUSY : work.cached.activity();
          EntityActivity activity = machine.activity(work.cached.state());
          boolean renewed = activity == EntityActivity.ENDED && !work.decision.rows().isEmpty();
          if (activity != stored || renewed) {
            addActivity(work, activity, tombstoneExpiry);
          }
        }
      }
    }
  }

  Set<Integer> partitions() {
    return parts.stream().map(part -> part.lease.partition).collect(Collectors.toSet());
  }

  boolean changesDeferred() {
    return !deferrals.isEmpty() || !resumptions.isEmpty();
  }

  /** If the commit {@link #changesDeferred}, that table's new and deleted rows come last. */
  Tuple arguments() {
    List<Object> arguments = new ArrayList<>(Arrays.asList(batchArguments()));
    if (changesDeferred()) {
      arguments.addAll(Arrays.asList(deferredArguments()));
    }
    return Tuple.wrap(arguments.toArray());
  }

  private Object[] deferredArguments() {
    return new Object[] {
      column(deferrals, Deferral::partition, Integer[]::new),
      column(deferrals, each -> each.row().id().serial(), Long[]::new),
      column(deferrals, each -> each.row().id().position(), Integer[]::new),
      column(deferrals, each -> each.row().entity(), String[]::new),
      column(deferrals, each -> each.row().record().topic(), String[]::new),
      column(deferrals, each -> each.row().record().offset(), Long[]::new),
      column(deferrals, each -> String.valueOf(each.row().record().key()), String[]::new),
      column(deferrals, each -> Buffer.buffer(each.row().record().value()), Buffer[]::new),
      column(resumptions, Resumption::partition, Integer[]::new),
      column(resumptions, each -> each.id().serial(), Long[]::new),
      column(resumptions, each -> each.id().position(), Integer[]::new)
    };
  }

  private Object[] batchArguments() {
    return new Object[] {
      column(parts, part -> part.lease.partition, Integer[]::new),
      column(parts, part -> part.lease.epoch, Long[]::new),
      column(parts, part -> part.lease.nextSerial(), Long[]::new),
      column(parts, part -> part.lease.lost().toJsonWith(part.offsets()), String[]::new),
      column(parts, part -> outboxRow(part.outgoing()), Buffer[]::new),
      column(parts, part -> part.deleteOutboxAfter, Long[]::new),
      column(parts, part -> part.deleteOutboxThrough, Long[]::new),
      cleared.toArray(String[]::new),
      column(rows, RowChange::entity, String[]::new),
      column(rows, RowChange::name, String[]::new),
      column(rows, RowChange::value, Buffer[]::new),
      column(timers, TimerChange::entity, String[]::new),
      column(timers, TimerChange::name, String[]::new),
      column(timers, TimerChange::partition, Integer[]::new),
      column(timers, TimerChange::due, Long[]::new),
      column(activities, ActivityChange::entity, String[]::new),
      column(activities, ActivityChange::partition, Integer[]::new),
      column(activities, ActivityChange::expiry, Long[]::new)
    };
  }

  private void addFiredTimers(EntityWork<S, E, F> work) {
    for (PendingInput<E> pending : work.inputs) {
      String name = pending.timer;
      if (name != null && (work.decision == null || !work.decision.timers().containsKey(name))) {
        timers.add(new TimerChange(work.entity, name, work.lease.partition, null));
      }
    }
  }

  private void addChanges(EntityWork<S, E, F> work, Decision<F> decision) {
    PartitionLease<S, E, F> lease = work.lease;
    if (decision.cleared()) {
      cleared.add(work.entity);
    }
    decision
        .rows()
        .forEach(
            (name, value) ->
                rows.add(
                    new RowChange(
                        work.entity, name, value.map(CommitArguments::bytes).orElse(null))));
    decision
        .timers()
        .forEach(
            (name, dueAt) -> {
              if (dueAt.isPresent() || lease.timers.has(work.entity, name)) {
                Long due = dueAt.map(PartitionTimers::millis).orElse(null);
                timers.add(new TimerChange(work.entity, name, lease.partition, due));
              }
            });
  }

  private void addActivity(
      EntityWork<S, E, F> work, EntityActivity activity, long tombstoneExpiry) {
    int partition = work.lease.partition;
    activities.add(
        switch (activity) {
          case BUSY -> new ActivityChange(work.entity, partition, null);
          case ENDED -> new ActivityChange(work.entity, partition, tombstoneExpiry);
          case WAITING -> new ActivityChange(work.entity, null, null);
        });
  }

  private static @Nullable Buffer outboxRow(OutgoingBatch batch) {
    return batch.getRecordsCount() == 0 ? null : bytes(batch);
  }

  private static Buffer bytes(MessageLite message) {
    return Buffer.buffer(message.toByteArray());
  }

  private static <R, T> T[] column(
      List<R> source, Function<R, @Nullable T> field, IntFunction<T[]> array) {
    return source.stream().map(field).toArray(array);
  }
}
