package turboprop.gateway.core.runner;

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
import turboprop.gateway.core.task.Attempt;
import turboprop.v1.SlotUsage;

/**
 * A limited number of places, given out earliest deadline first.
 *
 * <p>Each execution has one line of attempts, and one deadline: its queueing budget, counted from
 * when its previous attempt got a slot or else from its acceptance. So a wide map goes to the back
 * each time it is served, and cannot shut out its peers. Any thread may use this class.
 */
public final class SlotQueue {
  /** An execution that is forgotten counts from its acceptance again, which only favours it. */
  private static final int REMEMBERED_STARTS = 10_000;

  private record Waiter(UniEmitter<? super Slot> emitter, AttemptWait origin, int places) {
    void grant(Slot slot) {
      origin.hold(slot);
      emitter.complete(slot);
    }
  }

  private static final class ExecutionWaiters {
    final String execution;
    final Duration budget;
    final Set<Waiter> waiters = new LinkedHashSet<>();
    Instant deadline;
    long turn;

    ExecutionWaiters(String execution, Duration budget, Instant from) {
      this.execution = execution;
      this.budget = budget;
      this.deadline = from.plus(budget);
    }

    Waiter first() {
      return waiters.iterator().next();
    }
  }

  private final int total;
  private final InstantSource clock;
  private final Map<String, ExecutionWaiters> lines = new HashMap<>();
  private final TreeSet<ExecutionWaiters> byDeadline =
      new TreeSet<>(
          Comparator.<ExecutionWaiters, Instant>comparing(line -> line.deadline)
              .thenComparingLong(line -> line.turn));
  private final Map<String, Instant> lastStarts = new LinkedHashMap<>();
  private int used;
  private int waiting;
  private long turns;
  private boolean serving;

  public SlotQueue(int total, InstantSource clock) {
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
  public Uni<Slot> reserve(Attempt attempt, AttemptWait wait, String reason) {
    return reserve(attempt, 1, wait, reason);
  }

  /** One slot of several places. An attempt that needs more than there are gets them all. */
  public Uni<Slot> reserve(Attempt attempt, long places, AttemptWait wait, String reason) {
    return Uni.createFrom()
        .emitter(
            emitter -> {
              var waiter = new Waiter(emitter, wait, (int) Math.min(places, total));
              if (takeOrJoin(attempt, waiter)) {
                waiter.grant(newSlot(waiter.places()));
              } else {
                emitter.onTermination(
                    () -> {
                      // Smaller ones behind it may fit now.
                      if (leave(attempt.entity(), waiter)) {
                        serve(0);
                      }
                    });
                wait.because(reason);
              }
            });
  }

  /** Counts work that is running already, even if that exceeds the limit. */
  public Slot occupy() {
    return occupy(1);
  }

  public synchronized Slot occupy(long places) {
    int taken = (int) Math.min(places, total);
    used += taken;
    return newSlot(taken);
  }

  public synchronized SlotUsage usage() {
    return SlotUsage.newBuilder().setTotal(total).setUsed(used).setWaiting(waiting).build();
  }

  private synchronized boolean takeOrJoin(Attempt attempt, Waiter waiter) {
    String execution = attempt.entity();
    if (fits(waiter) && waiting == 0) {
      take(execution, waiter);
      return true;
    }
    ExecutionWaiters line = lines.get(execution);
    if (line == null) {
      Instant from = lastStarts.getOrDefault(execution, attempt.acceptedAt());
      line = new ExecutionWaiters(execution, attempt.queueingBudget(), from);
      lines.put(execution, line);
      enqueue(line);
    }
    line.waiters.add(waiter);
    waiting++;
    return false;
  }

  private synchronized boolean leave(String execution, Waiter waiter) {
    ExecutionWaiters line = lines.get(execution);
    if (line != null && line.waiters.remove(waiter)) {
      waiting--;
      if (line.waiters.isEmpty()) {
        lines.remove(execution);
        byDeadline.remove(line);
      }
      return true;
    }
    return false;
  }

  private Slot newSlot(int places) {
    var released = new AtomicBoolean();
    return () -> {
      if (!released.getAndSet(true)) {
        serve(places);
      }
    };
  }

  private void serve(int freed) {
    if (free(freed)) {
      for (var next = serveNext(); next.isPresent(); next = serveNext()) {
        next.get().grant(newSlot(next.get().places()));
      }
    }
  }

  /** One thread at a time serves the queue, so a waiter that releases at once adds no recursion. */
  private synchronized boolean free(int places) {
    used -= places;
    boolean callerServes = !serving;
    serving = true;
    return callerServes;
  }

  private synchronized Optional<Waiter> serveNext() {
    if (byDeadline.isEmpty() || !fits(byDeadline.first().first())) {
      serving = false;
      return Optional.empty();
    }
    ExecutionWaiters line = byDeadline.first();
    Waiter waiter = line.first();
    leave(line.execution, waiter);
    Instant now = take(line.execution, waiter);
    if (byDeadline.remove(line)) {
      line.deadline = now.plus(line.budget);
      enqueue(line);
    }
    return Optional.of(waiter);
  }

  private void enqueue(ExecutionWaiters line) {
    line.turn = ++turns;
    byDeadline.add(line);
  }

  private boolean fits(Waiter waiter) {
    return waiter.places() <= total - used;
  }

  private Instant take(String execution, Waiter waiter) {
    used += waiter.places();
    Instant now = clock.instant();
    lastStarts.remove(execution);
    lastStarts.put(execution, now);
    if (lastStarts.size() > REMEMBERED_STARTS) {
      lastStarts.remove(lastStarts.keySet().iterator().next());
    }
    return now;
  }
}
