package turboprop.gateway.runners.pod.warm.rules;

import java.time.Duration;
import java.time.Instant;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;

/**
 * Which pod of a pool gets the next attempt, and when pods come and go.
 *
 * @param concurrency how many attempts a pod runs at once
 */
public record PoolRules(int maxPods, int concurrency, Duration idleTimeout) {
  /** So that a moved image tag or a changed Secret reaches a pool that is never idle. */
  public static final Duration MAX_AGE = Duration.ofHours(1);

  /**
   * While others wait for room, a pool with work of its own gives up one pod in this time. It then
   * queues for room like the others, by deadline. Giving up more would make every step a cold one.
   */
  public static final Duration TURN = Duration.ofSeconds(10);

  /**
   * One pod of a pool.
   *
   * @param readySince empty while it starts
   * @param usedAt when it became ready, or its last attempt ended
   * @param retired it takes no more attempts
   */
  public record PodLoad(
      Optional<Instant> readySince, int running, Instant usedAt, boolean retired) {}

  /**
   * What else bears on a pool.
   *
   * @param waiting the pool's attempts that have no pod
   * @param othersWait whether any other pod waits for a slot, or for the namespace's quota
   * @param resizedAt when a pod last became ready or was given up
   */
  public record PoolDemand(int waiting, boolean othersWait, Instant resizedAt) {}

  /** The fullest pod with room, and of those the one used last, so that spare pods fall idle. */
  public <T> Optional<T> choose(List<T> pods, Function<T, PodLoad> load) {
    return pods.stream()
        .filter(pod -> hasRoom(load.apply(pod)))
        .max(
            Comparator.comparing(
                load, Comparator.comparingInt(PodLoad::running).thenComparing(PodLoad::usedAt)));
  }

  /** Whether more attempts wait than the pods have room for, once all have started. */
  public boolean needsPod(List<PodLoad> pods, int waiting) {
    int room =
        pods.stream()
            .filter(pod -> !pod.retired())
            .mapToInt(pod -> concurrency - pod.running())
            .sum();
    return pods.size() < maxPods && waiting > room;
  }

  /** Whether the pod is to take no more attempts. It goes once those that it has have ended. */
  public boolean retires(PodLoad pod, PoolDemand demand, Instant now) {
    boolean isSpare = pod.running() == 0 && demand.waiting() == 0;
    if (pod.readySince().isEmpty()) {
      return isSpare && demand.othersWait();
    }
    if (hasPassed(MAX_AGE, pod.readySince().get(), now)) {
      return true;
    }
    if (isSpare) {
      return demand.othersWait() || hasPassed(idleTimeout, pod.usedAt(), now);
    }
    return demand.othersWait() && hasRoom(pod) && hasPassed(TURN, demand.resizedAt(), now);
  }

  private boolean hasRoom(PodLoad pod) {
    return pod.readySince().isPresent() && !pod.retired() && pod.running() < concurrency;
  }

  private static boolean hasPassed(Duration time, Instant since, Instant now) {
    return !now.isBefore(since.plus(time));
  }
}
