package turboprop.gateway.runners.pod;

import flyteidl.core.TaskExecution.Phase;
import io.fabric8.kubernetes.api.model.Pod;
import io.smallrye.mutiny.Uni;
import io.smallrye.mutiny.subscription.Cancellable;
import java.time.Duration;
import java.time.Instant;
import java.util.Optional;
import java.util.function.Consumer;
import org.jboss.logging.Logger;
import org.jspecify.annotations.Nullable;
import turboprop.gateway.core.runner.HeldSlots;
import turboprop.gateway.core.runner.RunnerLoop;
import turboprop.gateway.core.task.Attempt;
import turboprop.gateway.core.task.TaskReports;
import turboprop.gateway.pod.spec.PodMetadata;
import turboprop.gateway.runners.pod.kind.PodKind;
import turboprop.gateway.runners.pod.state.ResourceState;
import turboprop.gateway.runners.pod.warm.WorkerCluster.WatchedPod;
import turboprop.gateway.runners.pod.warm.WorkerStatus;
import turboprop.gateway.runners.pod.warm.rules.TaskEnding;
import turboprop.v1.AttemptReport;

/** Creates or finds one warm pod, and judges it as a task's own pod is judged. Runs on the loop. */
final class SharedPod implements WatchedPod, ResourceCreation.Listener<Pod> {
  private static final Logger LOG = Logger.getLogger(SharedPod.class);

  /** A pod that comes and goes while the informer is reconnecting is never reported by it. */
  private static final Duration RECHECK_INTERVAL = Duration.ofSeconds(30);

  private final PodContext context;
  private final PodKind kind;
  private final ResourceKey key;
  private final Runnable onChange;
  private final Consumer<SharedPod> onClosed;
  private final HeldSlots slots = new HeldSlots();
  private final PodMonitor monitor;

  private @Nullable ResourceCreation<Pod> creation;
  private @Nullable Pod pod;
  private WorkerStatus status;
  private AttemptReport waiting = TaskReports.progress(Phase.QUEUED, "");
  private Optional<AttemptReport> refusal = Optional.empty();
  private Cancellable lookUp = RunnerLoop.NOTHING;
  private Cancellable timer = RunnerLoop.NOTHING;
  private boolean gone;
  private boolean closed;

  SharedPod(
      PodContext context,
      PodKind kind,
      ResourceKey key,
      Runnable onChange,
      Consumer<SharedPod> onClosed) {
    this.context = context;
    this.kind = kind;
    this.key = key;
    this.onChange = onChange;
    this.onClosed = onClosed;
    this.monitor = new PodMonitor(context, this::review);
    this.status = judge();
  }

  void create(Attempt attempt, Pod manifest) {
    creation =
        new ResourceCreation<>(
            context, kind, attempt, slots, this, () -> Uni.createFrom().item(manifest));
    creation.resume();
  }

  void adopt(Attempt attempt) {
    slots.hold(context.capacity().occupy(attempt));
    lookUp();
  }

  void onChanged(Pod current) {
    lookUp.cancel();
    see(current);
  }

  void onRemoved(Pod last) {
    gone = true;
    onChanged(last);
  }

  @Override
  public WorkerStatus status() {
    return status;
  }

  @Override
  public void exists(Optional<Pod> created) {
    created.ifPresentOrElse(this::seeUnannounced, this::lookUp);
  }

  /** The pool may be in the middle of a step, so it hears of this later. */
  @Override
  public void waiting(AttemptReport progress) {
    waiting = progress;
    status = judge();
    context.loop().execute(this::review);
  }

  @Override
  public void failed(AttemptReport failure) {
    refusal = Optional.of(failure);
    review();
  }

  @Override
  public void delete() {
    context.api().delete(kind, key).subscribe().with(done -> {}, this::warn);
  }

  @Override
  public void remove() {
    close();
    Uni<Optional<Pod>> existing =
        pod == null && creation != null
            ? creation.answered().chain(() -> context.api().find(Pod.class, key))
            : Uni.createFrom().item(Optional.ofNullable(pod));
    existing
        .chain(
            found ->
                found
                    .map(it -> context.api().release(kind, it, Optional.empty()))
                    .orElseGet(Uni.createFrom()::voidItem))
        .subscribe()
        .with(done -> {}, this::warn);
  }

  @Override
  public void close() {
    closed = true;
    cancelCreation();
    lookUp.cancel();
    timer.cancel();
    monitor.close();
    slots.close();
    onClosed.accept(this);
  }

  private void lookUp() {
    lookUp =
        context
            .api()
            .find(Pod.class, key)
            .subscribe()
            .with(
                found -> found.ifPresentOrElse(this::seeUnannounced, this::onAbsent),
                cause -> lookUp = context.loop().after(RECHECK_INTERVAL, this::lookUp));
  }

  private void onAbsent() {
    gone = true;
    review();
  }

  private void seeUnannounced(Pod current) {
    lookUp = context.loop().after(RECHECK_INTERVAL, this::lookUp);
    see(current);
  }

  private void see(Pod current) {
    cancelCreation();
    pod = current;
    monitor.observe(current);
    review();
  }

  private void review() {
    if (!closed) {
      status = judge();
      if (status.stopped() || status.doubt().isPresent()) {
        slots.close();
      }
      onChange.run();
    }
  }

  private WorkerStatus judge() {
    Instant now = context.clock().instant();
    ResourceState state = state(now);
    boolean exited =
        pod != null && (kind.hasStopped(pod) || TaskEnding.termination(pod).isPresent());
    String removed = "The pod was removed before its node had confirmed its end.";
    Optional<String> doubt =
        exited
            ? Optional.empty()
            : monitor.lost().or(() -> Optional.of(removed).filter(it -> gone));
    Optional<AttemptReport> failure = failure(state).or(() -> lost(doubt));
    return new WorkerStatus(
        Optional.ofNullable(pod),
        queue(),
        state instanceof ResourceState.Unfinished it ? it.progress().getReason() : "",
        failure,
        exited && failure.isPresent(),
        monitor.outlook(),
        doubt,
        Optional.ofNullable(pod).flatMap(it -> PodMetadata.time(it, WarmCluster.QUOTA_WANTED)));
  }

  /** Also sets the timer for when the same pod would come to mean something else. */
  private ResourceState state(Instant now) {
    timer.cancel();
    if (pod == null) {
      return refusal
          .<ResourceState>map(ResourceState.Failed::new)
          .orElse(new ResourceState.Unfinished(waiting, Optional.empty()));
    }
    ResourceState state = kind.state(pod, monitor.seen(), now);
    Optional<Instant> reviewAt = Optional.empty();
    if (state instanceof ResourceState.Settling settling) {
      reviewAt = Optional.of(settling.until());
      state = gone ? settling.likely() : state;
    } else if (state instanceof ResourceState.Unfinished unfinished) {
      reviewAt = unfinished.reviewAt();
    }
    reviewAt.ifPresent(at -> timer = context.loop().after(Duration.between(now, at), this::review));
    return state;
  }

  /** The container's own exit is the worker's, and never the fault of a task. */
  private Optional<AttemptReport> failure(ResourceState state) {
    if (state instanceof ResourceState.Failed failed) {
      return Optional.of(failed.failure());
    }
    String exited = "The worker in pod %s has exited. ".formatted(key);
    if (state instanceof ResourceState.Crashed crashed) {
      return systemFailure("Interrupted", exited + crashed.failure().getError().getMessage());
    }
    return state instanceof ResourceState.Completed
        ? systemFailure("Interrupted", exited + "It had heard from no gateway.")
        : Optional.empty();
  }

  private Optional<AttemptReport> lost(Optional<String> doubt) {
    return gone
        ? systemFailure(
            "ResourceDeletedExternally", "Pod %s was removed before its task ended".formatted(key))
        : doubt.flatMap(
            cause -> systemFailure("NodeLost", "Pod %s is lost. %s".formatted(key, cause)));
  }

  private WorkerStatus.Queue queue() {
    if (pod != null) {
      return WorkerStatus.Queue.NONE;
    }
    if (waiting.getPhase() == Phase.WAITING_FOR_RESOURCES) {
      return WorkerStatus.Queue.QUOTA;
    }
    return slots.isEmpty() && !waiting.getReason().isEmpty()
        ? WorkerStatus.Queue.SLOT
        : WorkerStatus.Queue.NONE;
  }

  private void cancelCreation() {
    if (creation != null) {
      creation.cancel();
    }
  }

  private void warn(Throwable cause) {
    LOG.warnf(
        "Cannot delete pod %s, which is left to the sweep: %s", key, ApiServer.message(cause));
  }

  private static Optional<AttemptReport> systemFailure(String code, String message) {
    return Optional.of(TaskReports.retryableSystemFailure(code, message));
  }
}
