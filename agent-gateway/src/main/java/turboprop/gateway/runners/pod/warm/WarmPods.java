package turboprop.gateway.runners.pod.warm;

import io.fabric8.kubernetes.api.model.Pod;
import io.micrometer.core.instrument.MeterRegistry;
import io.smallrye.mutiny.Uni;
import io.smallrye.mutiny.subscription.UniEmitter;
import java.time.Duration;
import java.time.Instant;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Function;
import turboprop.gateway.core.runner.AttemptRun;
import turboprop.gateway.core.runner.AttemptWait;
import turboprop.gateway.core.runner.Reservation;
import turboprop.gateway.core.runner.RunObserver;
import turboprop.gateway.core.runner.Slot;
import turboprop.gateway.core.task.Attempt;
import turboprop.gateway.runners.pod.warm.rules.PoolKey;
import turboprop.gateway.runners.pod.warm.rules.WarmEligibility;
import turboprop.state.v1.Placement;
import turboprop.state.v1.WorkerAccess;
import turboprop.v1.WarmPool;

/** The pod runner's way in to warm pods. Any thread may call it. */
public final class WarmPods {
  /** How soon a pool notices idle time, and that others wait for its room. */
  private static final Duration REVIEW_INTERVAL = Duration.ofMillis(250);

  private final WarmContext context;
  private final WarmMetrics metrics;
  private final Map<PoolKey, WorkerPool> pools = new HashMap<>();
  private boolean reviewing;

  public WarmPods(WarmContext context, MeterRegistry meters) {
    this.context = context;
    this.metrics = new WarmMetrics(meters);
  }

  public boolean isWanted(Attempt attempt) {
    return context.settings().isWanted(attempt);
  }

  /**
   * Waits for a place in a warm pod, which the placement then names.
   *
   * @param ownPod reserves a pod of its own for an attempt that cannot run warm
   */
  public Uni<Reservation> reserve(
      Attempt attempt,
      Placement placement,
      AttemptWait wait,
      Function<Placement, Uni<Reservation>> ownPod) {
    return Uni.createFrom()
        .deferred(() -> context.cluster().describe(attempt))
        .runSubscriptionOn(context.loop())
        .plug(context.loop()::bring)
        .chain(
            pod ->
                Uni.createFrom()
                    .<Uni<Reservation>>emitter(
                        answer ->
                            new Application(attempt, placement, wait, ownPod, answer).submit(pod)))
        .chain(reservation -> reservation);
  }

  public AttemptRun start(Attempt attempt, Reservation reservation, RunObserver observer) {
    var run = new WarmRun(context, attempt, observer);
    context.loop().execute(() -> run.start(((Place) reservation.slot()).worker));
    return run;
  }

  public AttemptRun find(Attempt attempt, WorkerAccess access, RunObserver observer) {
    var run = new WarmRun(context, attempt, observer);
    context.loop().execute(() -> run.adopt(WarmWorker.adopt(context, attempt, access)));
    return run;
  }

  public List<WarmPool> describe() {
    return metrics.largestPools();
  }

  private void reviewLater() {
    reviewing = !pools.isEmpty();
    if (reviewing) {
      context.loop().after(REVIEW_INTERVAL, this::review);
    }
  }

  private void review() {
    try {
      List.copyOf(pools.values()).forEach(WorkerPool::review);
      pools.values().removeIf(WorkerPool::isUnused);
      metrics.update(pools.values().stream().map(WorkerPool::describe).toList());
    } finally {
      reviewLater();
    }
  }

  /** An attempt's place in a worker, from its reservation until its start. */
  private final class Place implements Slot {
    private final WarmWorker worker;
    private final AtomicBoolean released = new AtomicBoolean();

    Place(WarmWorker worker) {
      this.worker = worker;
    }

    /** The place may have been committed, and the partition's next owner may be about to use it. */
    @Override
    public void release() {
      if (!released.getAndSet(true)) {
        context
            .loop()
            .execute(
                () -> {
                  worker.handOver();
                  worker.freePlace();
                  worker.forgetAttempt();
                });
      }
    }
  }

  private final class Application implements WorkerPool.Applicant {
    private final Attempt attempt;
    private final Placement placement;
    private final AttemptWait wait;
    private final Function<Placement, Uni<Reservation>> ownPod;
    private final UniEmitter<? super Uni<Reservation>> answer;
    private final Instant arrivedAt = context.clock().instant();
    private volatile boolean hasLeft;

    Application(
        Attempt attempt,
        Placement placement,
        AttemptWait wait,
        Function<Placement, Uni<Reservation>> ownPod,
        UniEmitter<? super Uni<Reservation>> answer) {
      this.attempt = attempt;
      this.placement = placement;
      this.wait = wait;
      this.ownPod = ownPod;
      this.answer = answer;
    }

    void submit(Pod pod) {
      WarmEligibility.obstacle(attempt, pod)
          .ifPresentOrElse(this::refused, () -> join(PoolKey.of(attempt, pod)));
    }

    private void join(PoolKey key) {
      WorkerPool pool = pools.computeIfAbsent(key, it -> new WorkerPool(context, it));
      answer.onTermination(
          () -> {
            hasLeft = true;
            context.loop().execute(() -> pool.remove(this));
          });
      if (!reviewing) {
        reviewLater();
      }
      pool.add(this);
    }

    @Override
    public Attempt attempt() {
      return attempt;
    }

    @Override
    public Instant arrivedAt() {
      return arrivedAt;
    }

    @Override
    public boolean hasLeft() {
      return hasLeft;
    }

    @Override
    public void waits(String reason) {
      wait.because(reason);
    }

    @Override
    public void placed(WarmWorker worker, boolean isHit) {
      metrics.count(attempt, isHit ? "hit" : "miss");
      var place = new Place(worker);
      wait.hold(place);
      Placement warm = placement.toBuilder().setWorker(worker.access()).build();
      answer.complete(Uni.createFrom().item(new Reservation(warm, place)));
    }

    @Override
    public void refused(String reason) {
      metrics.count(attempt, "own_pod");
      String note = "The task has a pod of its own and not a warm one, because " + reason;
      String sentence = note.endsWith(".") ? note : note + ".";
      answer.complete(ownPod.apply(placement.toBuilder().setNote(sentence).build()));
    }
  }
}
