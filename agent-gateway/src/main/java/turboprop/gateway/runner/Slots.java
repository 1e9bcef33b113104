package turboprop.gateway.runner;

import io.smallrye.mutiny.Uni;
import io.smallrye.mutiny.subscription.UniEmitter;
import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.atomic.AtomicBoolean;
import turboprop.gateway.task.Attempt;
import turboprop.v1.SlotUsage;

/**
 * A limited number of places, given out earliest deadline first.
 *
 * <p>Each execution has one line of attempts, and one deadline: its queueing budget, counted from
 * when its previous attempt got a slot or else from its acceptance. So a wide map goes to the back
 * each time it is served, and cannot shut out its peers. Any thread may use this class.
 */
public final class Slots {
  /** An execution that is forgotten counts from its acceptance again, which only favours it. */
  private static final int REMEMBERED_STARTS = 10_000;

  private record Waiter(UniEmitter<? super Slot> emitter, Wait origin) {
    void grant(Slot slot) {
      origin.hold(slot);
      emitter.complete(slot);
    }
  }

  private static final class Line {
    final String execution;
    final Duration budget;
    final Set<Waiter> waiters = new LinkedHashSet<>();
    Instant deadline;
    long turn;

    Line(String execution, Duration budget, Instant from) {
      this.execution = execution;
      this.budget = budget;
      this.deadline = from.plus(budget);
    }
  }

  private final int total;
  private final InstantSource clock;
  private final Map<String, Line> lines = new HashMap<>();
  private final TreeSet<Line> byDeadline =
      new TreeSet<>(
          Comparator.<Line, Instant>comparing(line -> line.deadline)
              .thenComparingLong(line -> line.turn));
  private final Map<String, Instant> lastStarts = new LinkedHashMap<>();
  private int used;
  private int waiting;
  private long turns;
  private boolean serving;

  public Slots(int total, InstantSource clock) {
    if (total < 1) {
      throw new IllegalArgumentException("Cannot run anything in " + total + " slots");
    }
    this.total = total;
    this.clock = clock;
  }

  /**
   * Gives a free slot during subscription. Otherwise gives the reason and joins the queue, which
   * cancelling leaves.
   */
  public Uni<Slot> reserve(Attempt attempt, Wait wait, String reason) {
    return Uni.createFrom()
        .emitter(
            emitter -> {
              var waiter = new Waiter(emitter, wait);
              if (takeOrJoin(attempt, waiter)) {
                waiter.grant(newSlot());
              } else {
                emitter.onTermination(() -> leave(attempt.entity(), waiter));
                wait.because(reason);
              }
            });
  }

  /** Counts work that is running already, even if that exceeds the limit. */
  public synchronized Slot occupy() {
    used++;
    return newSlot();
  }

  public synchronized SlotUsage usage() {
    return SlotUsage.newBuilder().setTotal(total).setUsed(used).setWaiting(waiting).build();
  }

  private synchronized boolean takeOrJoin(Attempt attempt, Waiter waiter) {
    String execution = attempt.entity();
    if (used < total && waiting == 0) {
      take(execution);
      return true;
    }
    Line line = lines.get(execution);
    if (line == null) {
      Instant from = lastStarts.getOrDefault(execution, attempt.acceptedAt());
      line = new Line(execution, attempt.queueingBudget(), from);
      lines.put(execution, line);
      enqueue(line);
    }
    line.waiters.add(waiter);
    waiting++;
    return false;
  }

  private synchronized void leave(String execution, Waiter waiter) {
    Line line = lines.get(execution);
    if (line != null && line.waiters.remove(waiter)) {
      waiting--;
      if (line.waiters.isEmpty()) {
        lines.remove(execution);
        byDeadline.remove(line);
      }
    }
  }

  private Slot newSlot() {
    var released = new AtomicBoolean();
    return () -> {
      if (!released.getAndSet(true) && free()) {
        for (var next = serveNext(); next.isPresent(); next = serveNext()) {
          next.get().grant(newSlot());
        }
      }
    };
  }

  /** One thread at a time serves the queue, so a waiter that releases at once adds no recursion. */
  private synchronized boolean free() {
    used--;
    boolean callerServes = !serving;
    serving = true;
    return callerServes;
  }

  private synchronized Optional<Waiter> serveNext() {
    if (used >= total || byDeadline.isEmpty()) {
      serving = false;
      return Optional.empty();
    }
    Line line = byDeadline.first();
    Waiter waiter = line.waiters.iterator().next();
    leave(line.execution, waiter);
    Instant now = take(line.execution);
    if (byDeadline.remove(line)) {
      line.deadline = now.plus(line.budget);
      enqueue(line);
    }
    return Optional.of(waiter);
  }

  private void enqueue(Line line) {
    line.turn = ++turns;
    byDeadline.add(line);
  }

  private Instant take(String execution) {
    used++;
    Instant now = clock.instant();
    lastStarts.remove(execution);
    lastStarts.put(execution, now);
    if (lastStarts.size() > REMEMBERED_STARTS) {
      lastStarts.remove(lastStarts.keySet().iterator().next());
    }
    return now;
  }
}
