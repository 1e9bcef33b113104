package turboprop.gateway.runners.pod.warm;

import com.google.common.collect.Comparators;
import io.fabric8.kubernetes.api.model.Pod;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import org.jboss.logging.Logger;
import turboprop.gateway.core.task.Attempt;
import turboprop.gateway.core.task.TaskReports;
import turboprop.gateway.runners.pod.warm.rules.PoolKey;
import turboprop.gateway.runners.pod.warm.rules.PoolRules;
import turboprop.gateway.runners.pod.warm.rules.PoolRules.PodLoad;
import turboprop.gateway.runners.pod.warm.rules.PoolRules.PoolDemand;
import turboprop.v1.WarmPool;

/** One replica's pods for one {@link PoolKey}, and the attempts that wait. Runs on the loop. */
final class WorkerPool {
  private static final Logger LOG = Logger.getLogger(WorkerPool.class);

  /** A pod that is slower than this has its reason shown to the attempts that wait for it. */
  private static final Duration USUAL_START = Duration.ofSeconds(10);

  private static final Duration PAUSE_AFTER_FAILURE = Duration.ofMinutes(1);
  private static final Duration PROBLEM_REMEMBERED = Duration.ofMinutes(10);
  private static final int MAX_PROBLEM_BYTES = 500;

  /** An attempt that waits for a pod. It gets one of the two answers. */
  interface Applicant {
    Attempt attempt();

    Instant arrivedAt();

    boolean hasLeft();

    void waits(String reason);

    /**
     * @param isHit whether the pod was ready when the attempt arrived
     */
    void placed(WarmWorker worker, boolean isHit);

    void refused(String reason);
  }

  private final WarmContext context;
  private final PoolRules rules;
  private final PoolKey key;
  private final String id;
  private final DeadlineQueue<Applicant> queue;
  private final List<WarmWorker> workers = new ArrayList<>();

  /** Why the last pod did not start. Until one does, no attempt waits for the pool. */
  private Optional<String> problem = Optional.empty();

  private String reason = "";
  private Instant resizedAt;
  private Instant growsAt = Instant.EPOCH;
  private long hits;
  private long misses;

  WorkerPool(WarmContext context, PoolKey key) {
    this.context = context;
    this.rules = context.settings().pools();
    this.key = key;
    this.id = key.id();
    this.queue = new DeadlineQueue<>(context.clock());
    this.resizedAt = context.clock().instant();
  }

  void add(Applicant applicant) {
    if (problem.isPresent()) {
      applicant.refused(problem.get());
      if (workers.isEmpty()) {
        grow(applicant.attempt());
      }
      return;
    }
    queue.add(applicant.attempt(), applicant);
    applicant.waits(reason);
    review();
  }

  void remove(Applicant applicant) {
    queue.remove(applicant);
  }

  boolean isUnused() {
    return workers.isEmpty()
        && queue.size() == 0
        && (problem.isEmpty()
            || context.clock().instant().isAfter(growsAt.plus(PROBLEM_REMEMBERED)));
  }

  /** Takes whatever steps the pods' states, the queue and the time call for. */
  void review() {
    workers.removeIf(WarmWorker::isClosed);
    inService().forEach(this::inspect);
    shrink();
    assign();
    resize();
    String latest = reasonToWait();
    if (!latest.equals(reason)) {
      reason = latest;
      queue.all().forEach(applicant -> applicant.waits(latest));
    }
  }

  WarmPool describe() {
    List<PodLoad> ready = loads().stream().filter(pod -> pod.readySince().isPresent()).toList();
    int idle = (int) ready.stream().filter(pod -> pod.running() == 0).count();
    return WarmPool.newBuilder()
        .setId(id)
        .setProject(key.project())
        .setDomain(key.domain())
        .setImage(TaskReports.shortened(key.image(), MAX_PROBLEM_BYTES))
        .setStarting(workers.size() - ready.size() - (pending().isPresent() ? 1 : 0))
        .setIdle(idle)
        .setBusy(ready.size() - idle)
        .setWaiting(queue.size())
        .setHits(hits)
        .setMisses(misses)
        .setProblem(problem.orElse(""))
        .build();
  }

  private void inspect(WarmWorker worker) {
    Optional<Instant> readySince = worker.load().readySince();
    Optional<String> defect = worker.defect();
    if (defect.isPresent()) {
      WorkerStatus status = worker.status();
      retire(worker);
      boolean wasTakenAway = status.pod().filter(Pod::isMarkedForDeletion).isPresent();
      if (readySince.isEmpty() && !wasTakenAway && status.outlook().isEmpty()) {
        onFailedStart(TaskReports.shortened(defect.get(), MAX_PROBLEM_BYTES));
      }
    } else if (readySince.isPresent()) {
      problem = Optional.empty();
      resizedAt = Comparators.max(resizedAt, readySince.get());
    }
  }

  private void onFailedStart(String cause) {
    LOG.warnf("Cannot start a warm pod of pool %s in %s: %s", id, key.namespace(), cause);
    growsAt = context.clock().instant().plus(PAUSE_AFTER_FAILURE);
    if (!hasReadyPod()) {
      String refusal = "a warm pod could not be started. " + cause;
      problem = Optional.of(refusal);
      while (queue.size() > 0) {
        queue.take().refused(refusal);
      }
    }
  }

  /** Asks anew for each pod, since the slot of one may be all that the others wait for. */
  private void shrink() {
    Instant now = context.clock().instant();
    for (WarmWorker worker : inService()) {
      boolean othersWait =
          othersWait() || worker.status().quotaWantedUntil().filter(now::isBefore).isPresent();
      if (rules.retires(worker.load(), new PoolDemand(queue.size(), othersWait, resizedAt), now)) {
        retire(worker);
        resizedAt = now;
      }
    }
  }

  private boolean othersWait() {
    WorkerStatus.Queue own =
        pending().map(it -> it.status().queue()).orElse(WorkerStatus.Queue.NONE);
    int forQuota = context.cluster().waitingForQuota(key.namespace());
    return context.cluster().waitingForSlots() > (own == WorkerStatus.Queue.SLOT ? 1 : 0)
        || forQuota > (own == WorkerStatus.Queue.QUOTA ? 1 : 0);
  }

  private void assign() {
    List<WarmWorker> usable = inService().stream().filter(WarmWorker::isAlive).toList();
    while (queue.size() > 0) {
      Optional<WarmWorker> chosen = rules.choose(usable, WarmWorker::load);
      if (chosen.isEmpty()) {
        return;
      }
      Applicant first = queue.take();
      if (first.hasLeft()) {
        continue;
      }
      WarmWorker worker = chosen.get();
      boolean isHit = !worker.load().readySince().orElseThrow().isAfter(first.arrivedAt());
      hits += isHit ? 1 : 0;
      misses += isHit ? 0 : 1;
      worker.takePlace();
      first.placed(worker, isHit);
    }
  }

  /** One pod at a time waits for room, and only for as long as it is needed. */
  private void resize() {
    Optional<WarmWorker> pending = pending();
    List<PodLoad> existing =
        workers.stream().filter(it -> it.status().pod().isPresent()).map(WarmWorker::load).toList();
    if (!rules.needsPod(existing, queue.size())) {
      pending.filter(it -> problem.isEmpty()).ifPresent(this::retire);
    } else if (pending.isEmpty()) {
      queue.all().stream()
          .map(Applicant::attempt)
          .min(Comparator.comparing(it -> it.acceptedAt().plus(it.queueingBudget())))
          .ifPresent(this::grow);
    }
  }

  private void grow(Attempt first) {
    if (!context.clock().instant().isBefore(growsAt)) {
      workers.add(WarmWorker.create(context, key, first, this::review));
    }
  }

  private void retire(WarmWorker worker) {
    worker.retire();
    workers.removeIf(WarmWorker::isClosed);
  }

  /** A retired pod counts against the bound until its last attempt has ended. */
  private List<WarmWorker> inService() {
    return workers.stream().filter(worker -> !worker.load().retired()).toList();
  }

  /** It changes seldom, since each change is a status of every attempt that waits. */
  private String reasonToWait() {
    if (hasReadyPod()) {
      return "Waiting for a free warm pod of pool " + id;
    }
    Instant slowBefore = context.clock().instant().minus(USUAL_START);
    String obstacle =
        workers.stream()
            .limit(1)
            .filter(
                it ->
                    it.status().queue() != WorkerStatus.Queue.NONE
                        || it.load().usedAt().isBefore(slowBefore))
            .map(it -> it.status().reason())
            .findFirst()
            .orElse("");
    return "Waiting for a warm pod of pool %s to start. %s".formatted(id, obstacle).strip();
  }

  /** The pod that is yet to be created. */
  private Optional<WarmWorker> pending() {
    return workers.stream().filter(worker -> worker.status().pod().isEmpty()).findFirst();
  }

  private boolean hasReadyPod() {
    return loads().stream().anyMatch(pod -> pod.readySince().isPresent() && !pod.retired());
  }

  private List<PodLoad> loads() {
    return workers.stream().map(WarmWorker::load).toList();
  }
}
