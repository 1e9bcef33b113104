package turboprop.gateway.runners.pod.warm;

import static java.util.Objects.requireNonNullElse;

import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.api.model.PodBuilder;
import io.smallrye.mutiny.Uni;
import io.smallrye.mutiny.subscription.Cancellable;
import io.vertx.core.json.JsonObject;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import turboprop.gateway.core.runner.RunnerLoop;
import turboprop.gateway.core.task.Attempt;
import turboprop.gateway.pod.spec.PodMetadata;
import turboprop.gateway.runners.pod.state.PodLoss;
import turboprop.gateway.runners.pod.warm.WorkerCluster.WatchedPod;
import turboprop.gateway.runners.pod.warm.rules.PoolKey;
import turboprop.gateway.runners.pod.warm.rules.PoolRules.PodLoad;
import turboprop.gateway.runners.pod.warm.rules.TaskEnding;
import turboprop.gateway.runners.pod.warm.worker.WorkerClient;
import turboprop.gateway.runners.pod.warm.worker.WorkerCredentials;
import turboprop.gateway.runners.pod.warm.worker.WorkerProgram;
import turboprop.state.v1.WorkerAccess;

/**
 * One warm pod and the worker in it, as one replica knows them. It keeps the worker's lease alive,
 * and counts the attempts that need it. Runs on the loop.
 */
final class WarmWorker {
  private static final Duration PING_INTERVAL = Duration.ofSeconds(5);
  private static final Duration FIRST_RETRY = Duration.ofMillis(100);
  private static final Duration LONGEST_RETRY = Duration.ofSeconds(2);

  /** Half of the worker's lease, so that it does not exit under an attempt that is on its way. */
  private static final Duration TRUSTED_SILENCE = Duration.ofSeconds(15);

  private static final Duration LONGEST_SILENCE = Duration.ofSeconds(30);
  private static final Duration CONNECT_TIMEOUT = Duration.ofSeconds(90);
  private static final Duration START_TIMEOUT = Duration.ofMinutes(5);

  private enum Ownership {
    OWN,
    /** Another replica may have an attempt in it, or be about to start one. */
    HANDED_OVER,
    ADOPTED
  }

  private final WarmContext context;
  private final WorkerAccess access;
  private final WorkerClient client;
  private final WatchedPod pod;
  private final Runnable onChange;
  private final Set<Runnable> listeners = new LinkedHashSet<>();

  private Ownership ownership;
  private boolean retired;
  private boolean closed;
  private int running;

  /** Attempts whose result has not been committed yet. */
  private int holding;

  private @Nullable Instant createdAt;
  private @Nullable Instant readyAt;
  private @Nullable Instant heardAt;
  private Instant usedAt;
  private String lastError = "";
  private Cancellable ping = RunnerLoop.NOTHING;

  private WarmWorker(
      WarmContext context,
      WorkerAccess access,
      Ownership ownership,
      Function<Runnable, WatchedPod> watch,
      Runnable onChange) {
    this.context = context;
    this.access = access;
    this.ownership = ownership;
    this.onChange = onChange;
    this.retired = ownership == Ownership.ADOPTED;
    this.usedAt = context.clock().instant();
    this.client = new WorkerClient(context.vertx(), access);
    this.pod = watch.apply(this::onPodChanged);
  }

  /**
   * @param first the attempt whose deadline the pod queues with
   */
  static WarmWorker create(WarmContext context, PoolKey key, Attempt first, Runnable onChange) {
    String name = "warm-%s-%s".formatted(key.id(), UUID.randomUUID().toString().substring(24));
    WorkerCredentials credentials = WorkerCredentials.generate(name);
    Pod pod = new PodBuilder(key.pod()).build();
    pod.getMetadata().setName(name);
    pod.getMetadata().getLabels().put(PodMetadata.WARM_POOL, key.id());
    context.program().install(pod, credentials);
    return new WarmWorker(
        context,
        credentials.access(),
        Ownership.OWN,
        changed -> context.cluster().create(first, pod, changed),
        onChange);
  }

  /** Another replica's worker, for the sake of an attempt in it. It gets no further ones. */
  static WarmWorker adopt(WarmContext context, Attempt attempt, WorkerAccess access) {
    return new WarmWorker(
        context,
        access,
        Ownership.ADOPTED,
        changed -> context.cluster().adopt(attempt, access.getPod(), changed),
        () -> {});
  }

  WorkerAccess access() {
    return access;
  }

  WorkerStatus status() {
    return pod.status();
  }

  PodLoad load() {
    return new PodLoad(Optional.ofNullable(readyAt), running, usedAt, retired);
  }

  boolean isClosed() {
    return closed;
  }

  /** A worker that has exited has no failure yet while the kubelet may still give a cause. */
  boolean isAlive() {
    return readyAt != null
        && !hasPassed(TRUSTED_SILENCE, heardAt)
        && status().pod().flatMap(TaskEnding::termination).isEmpty();
  }

  /** Why it is of no more use to its pool, if so. */
  Optional<String> defect() {
    WorkerStatus status = status();
    if (status.failure().isPresent()) {
      return status.failure().map(failure -> failure.getError().getMessage());
    }
    if (status.outlook().isPresent()) {
      return status.outlook().map(PodLoss::cause);
    }
    if (hasPassed(readyAt == null ? CONNECT_TIMEOUT : LONGEST_SILENCE, heardAt)) {
      return Optional.of(
          "The gateway cannot reach port %d of pod %s: %s"
              .formatted(WorkerProgram.PORT, access.getPod(), lastError));
    }
    return heardAt == null && hasPassed(START_TIMEOUT, createdAt)
        ? Optional.of(
            "Pod %s did not start in time. %s".formatted(access.getPod(), status.reason()))
        : Optional.empty();
  }

  /** Counts one more attempt, until both {@link #freePlace} and {@link #forgetAttempt}. */
  void takePlace() {
    running++;
    holding++;
  }

  void freePlace() {
    running--;
    usedAt = context.clock().instant();
    onChange.run();
  }

  void forgetAttempt() {
    holding--;
    closeIfDone();
  }

  /** It gets no more attempts, and goes once those that it has are committed. */
  void retire() {
    retired = true;
    closeIfDone();
  }

  /** Like {@link #retire}, but the pod is left to end by itself. */
  void handOver() {
    ownership = Ownership.HANDED_OVER;
    retire();
  }

  void deletePod() {
    pod.delete();
  }

  Cancellable listen(Runnable listener) {
    listeners.add(listener);
    return () -> listeners.remove(listener);
  }

  /** Tries once. */
  Uni<JsonObject> call(String action, JsonObject body) {
    return Uni.createFrom()
        .deferred(
            () ->
                status()
                    .address()
                    .map(address -> client.call(address, action, body))
                    .orElseGet(
                        () -> Uni.createFrom().failure(new IOException("it has no address"))))
        .emitOn(context.loop())
        .invoke(() -> heardAt = context.clock().instant())
        .onFailure()
        .invoke(cause -> lastError = requireNonNullElse(cause.getMessage(), cause.toString()));
  }

  /** Tries until there is an answer that can be read. */
  <T> Uni<T> callUntilAnswered(String action, JsonObject body, Function<JsonObject, T> reader) {
    return Uni.createFrom()
        .deferred(() -> call(action, body))
        .runSubscriptionOn(context.loop())
        .map(reader)
        .onFailure()
        .retry()
        .withBackOff(FIRST_RETRY, LONGEST_RETRY)
        .indefinitely();
  }

  private void onPodChanged() {
    if (createdAt == null && status().pod().isPresent()) {
      createdAt = context.clock().instant();
    }
    if (heardAt == null && status().address().isPresent()) {
      heardAt = context.clock().instant();
      ping();
    }
    List.copyOf(listeners).forEach(Runnable::run);
    onChange.run();
  }

  private void ping() {
    ping =
        call("ping", new JsonObject()).subscribe().with(answer -> onPong(), cause -> pingLater());
  }

  private void onPong() {
    if (readyAt == null) {
      readyAt = usedAt = context.clock().instant();
    }
    pingLater();
    onChange.run();
  }

  private void pingLater() {
    ping = context.loop().after(readyAt == null ? FIRST_RETRY : PING_INTERVAL, this::ping);
  }

  private void closeIfDone() {
    if (closed || !retired || holding > 0) {
      return;
    }
    closed = true;
    ping.cancel();
    if (ownership == Ownership.OWN) {
      pod.remove();
    } else {
      pod.close();
    }
    Uni<?> farewell =
        ownership == Ownership.ADOPTED
            ? call("drain", new JsonObject())
            : Uni.createFrom().voidItem();
    farewell.subscribe().with(done -> client.close(), cause -> client.close());
  }

  private boolean hasPassed(Duration time, @Nullable Instant since) {
    return since != null && context.clock().instant().isAfter(since.plus(time));
  }
}
