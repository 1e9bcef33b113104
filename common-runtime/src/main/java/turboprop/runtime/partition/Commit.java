package turboprop.runtime.partition;

import com.google.protobuf.MessageLite;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.json.JsonObject;
import io.vertx.mutiny.sqlclient.Tuple;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import java.util.function.IntFunction;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import turboprop.runtime.machine.Decision;
import turboprop.runtime.machine.Machine;
import turboprop.runtime.machine.Standing;
import turboprop.state.v1.OutgoingBatch;

/** Lays a decided batch out as the arguments of the SQL function {@code commit_batch}. */
final class Commit<S, E, F> {
  private record RowChange(String entity, String name, @Nullable Buffer value) {}

  private record TimerChange(String entity, String name, int partition, @Nullable Long due) {}

  private record StandingChange(
      String entity, @Nullable Integer partition, @Nullable Long expiry) {}

  private record Deferral(int partition, DeferredRecord row) {}

  private record Resumption(int partition, DeferredRecord.Id id) {}

  private final List<Deferral> deferrals = new ArrayList<>(0);
  private final List<Resumption> resumptions = new ArrayList<>(0);
  private final List<Slice<S, E, F>> slices;
  private final List<String> cleared = new ArrayList<>();
  private final List<RowChange> rows = new ArrayList<>();
  private final List<TimerChange> timers = new ArrayList<>();
  private final List<StandingChange> standings = new ArrayList<>();

  /** The slices are in partition order, which is the order that their locks are taken in. */
  Commit(List<Slice<S, E, F>> slices, Machine<S, E, F> machine, long tombstoneExpiry) {
    this.slices = slices;
    for (Slice<S, E, F> slice : slices) {
      int partition = slice.tenure.partition;
      slice.newlyDeferred().forEach(row -> deferrals.add(new Deferral(partition, row)));
      slice.noLongerDeferred().forEach(id -> resumptions.add(new Resumption(partition, id)));
      for (Work<S, E, F> work : slice.decided()) {
        addFiredTimers(work);
        if (work.decision != null && work.resident != null) {
          addChanges(work, work.decision);
          Standing stored = work.isTakenOver() ? Standing.BUSY : work.resident.standing();
          Standing standing = machine.standing(work.resident.state());
          boolean renewed = standing == Standing.ENDED && !work.decision.rows().isEmpty();
          if (standing != stored || renewed) {
            addStanding(work, standing, tombstoneExpiry);
          }
        }
      }
    }
  }

  Set<Integer> partitions() {
    return slices.stream().map(slice -> slice.tenure.partition).collect(Collectors.toSet());
  }

  boolean changesDeferred() {
    return !deferrals.isEmpty() || !resumptions.isEmpty();
  }

  /** If it {@link #changesDeferred}, the rows to add and to delete there follow. */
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
      column(slices, slice -> slice.tenure.partition, Integer[]::new),
      column(slices, slice -> slice.tenure.epoch, Long[]::new),
      column(slices, slice -> slice.tenure.nextSerial(), Long[]::new),
      column(
          slices, slice -> json(slice.tenure.lost().storedBeside(slice.offsets())), String[]::new),
      column(slices, slice -> outboxRow(slice.outgoing()), Buffer[]::new),
      column(slices, slice -> slice.deleteOutboxAfter, Long[]::new),
      column(slices, slice -> slice.deleteOutboxThrough, Long[]::new),
      cleared.toArray(String[]::new),
      column(rows, RowChange::entity, String[]::new),
      column(rows, RowChange::name, String[]::new),
      column(rows, RowChange::value, Buffer[]::new),
      column(timers, TimerChange::entity, String[]::new),
      column(timers, TimerChange::name, String[]::new),
      column(timers, TimerChange::partition, Integer[]::new),
      column(timers, TimerChange::due, Long[]::new),
      column(standings, StandingChange::entity, String[]::new),
      column(standings, StandingChange::partition, Integer[]::new),
      column(standings, StandingChange::expiry, Long[]::new)
    };
  }

  private void addFiredTimers(Work<S, E, F> work) {
    for (Pending<E> pending : work.inputs) {
      String name = pending.timer;
      if (name != null && (work.decision == null || !work.decision.timers().containsKey(name))) {
        timers.add(new TimerChange(work.entity, name, work.tenure.partition, null));
      }
    }
  }

  private void addChanges(Work<S, E, F> work, Decision<F> decision) {
    Tenure<S, E, F> tenure = work.tenure;
    if (decision.cleared()) {
      cleared.add(work.entity);
    }
    decision
        .rows()
        .forEach(
            (name, value) ->
                rows.add(new RowChange(work.entity, name, value.map(Commit::bytes).orElse(null))));
    decision
        .timers()
        .forEach(
            (name, dueAt) -> {
              if (dueAt.isPresent() || tenure.timers.has(work.entity, name)) {
                Long due = dueAt.map(Timers::millis).orElse(null);
                timers.add(new TimerChange(work.entity, name, tenure.partition, due));
              }
            });
  }

  private void addStanding(Work<S, E, F> work, Standing standing, long tombstoneExpiry) {
    int partition = work.tenure.partition;
    standings.add(
        switch (standing) {
          case BUSY -> new StandingChange(work.entity, partition, null);
          case ENDED -> new StandingChange(work.entity, partition, tombstoneExpiry);
          case WAITING -> new StandingChange(work.entity, null, null);
        });
  }

  private static @Nullable Buffer outboxRow(OutgoingBatch batch) {
    return batch.getRecordsCount() == 0 ? null : bytes(batch);
  }

  private static Buffer bytes(MessageLite message) {
    return Buffer.buffer(message.toByteArray());
  }

  static String json(Map<String, Long> offsets) {
    return new JsonObject(Map.<String, Object>copyOf(offsets)).encode();
  }

  private static <R, T> T[] column(
      List<R> source, Function<R, @Nullable T> field, IntFunction<T[]> array) {
    return source.stream().map(field).toArray(array);
  }
}
