package turboprop.gateway.runners.pod;

import com.google.protobuf.ByteString;
import flyteidl.core.TaskExecution.Phase;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.smallrye.mutiny.subscription.Cancellable;
import java.time.Duration;
import java.time.Instant;
import java.util.Locale;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.jboss.logging.Logger;
import org.jspecify.annotations.Nullable;
import turboprop.gateway.core.runner.AttemptRun;
import turboprop.gateway.core.runner.HeldSlots;
import turboprop.gateway.core.runner.RunObserver;
import turboprop.gateway.core.runner.RunnerLoop;
import turboprop.gateway.core.runner.Slot;
import turboprop.gateway.core.task.Attempt;
import turboprop.gateway.core.task.TaskReports;
import turboprop.gateway.runners.pod.kind.ResourceKind;
import turboprop.gateway.runners.pod.state.ResourceState;
import turboprop.runtime.telemetry.ExecutionLog;
import turboprop.v1.AttemptReport;

/**
 * Creates or adopts one attempt's resource, follows it to its end, stops whatever still runs, and
 * only then makes the final report. It runs on the loop.
 */
final class ResourceRun<T extends HasMetadata> implements AttemptRun, ResourceCreation.Listener<T> {
  private static final Logger LOG = Logger.getLogger(ResourceRun.class);

  /** A pod that comes and goes while the informer is reconnecting is never reported by it. */
  private static final Duration RECHECK_INTERVAL = Duration.ofSeconds(30);

  private enum Stage {
    FOLLOWING,
    /** The result is being read. */
    CONCLUDING,
    /** The result is known, and waits for the pod to stop. */
    CONCLUDED,
    /** The final report is being made, or has been. */
    REPORTING,
    CLOSED
  }

  private final PodContext context;
  private final ResourceKind<T> kind;
  private final Attempt attempt;
  private final ResourceKey key;
  private final RunObserver observer;
  private final Consumer<ResourceRun<T>> onClosed;
  private final HeldSlots heldSlots = new HeldSlots();
  private final ResourceCreation<T> creation;
  private final ResourceReporter reporter;
  private final PodMonitor monitor;

  private Stage stage = Stage.FOLLOWING;
  private AttemptReport result = TaskReports.aborted();
  private @Nullable T resource;
  private Cancellable timer = RunnerLoop.NOTHING;
  private Cancellable lookUp = RunnerLoop.NOTHING;
  private Cancellable reading = RunnerLoop.NOTHING;
  private boolean knownToExist;
  private boolean gone;
  private boolean stopping;
  private boolean deleting;

  ResourceRun(
      PodContext context,
      ResourceKind<T> kind,
      Attempt attempt,
      Slot slot,
      RunObserver observer,
      Consumer<ResourceRun<T>> onClosed) {
    this.context = context;
    this.kind = kind;
    this.attempt = attempt;
    this.key = ResourceKey.of(attempt);
    this.observer = observer;
    this.onClosed = onClosed;
    this.creation = new ResourceCreation<>(context, kind, attempt, heldSlots, this);
    this.reporter = new ResourceReporter(context, attempt, observer);
    this.monitor = new PodMonitor(context, this::review);
    heldSlots.hold(slot);
  }

  ResourceKey key() {
    return key;
  }

  void create() {
    creation.begin();
  }

  /**
   * A resource that is missing and has no handle was never created: the finalizer would keep it.
   */
  void inherit(Optional<ByteString> handle) {
    knownToExist = handle.isPresent();
    reporter.adopt();
  }

  /** Follows {@link #inherit}, once the cache is filled. */
  void adopt(Optional<T> cached) {
    if (stage == Stage.FOLLOWING && resource == null) {
      cached.ifPresentOrElse(this::onChanged, this::lookUp);
    }
  }

  void onChanged(T current) {
    lookUp.cancel();
    see(current);
  }

  void onRemoved(T last) {
    gone = true;
    onChanged(last);
  }

  @Override
  public void exists(Optional<T> created) {
    created.ifPresentOrElse(this::seeUnannounced, this::lookUp);
  }

  @Override
  public void waiting(AttemptReport progress) {
    observer.report(progress);
  }

  @Override
  public void failed(AttemptReport failure) {
    if (stage == Stage.FOLLOWING) {
      gone = resource == null;
      conclude(new ResourceState.Failed(failure));
    }
  }

  @Override
  public void stop() {
    context
        .loop()
        .execute(
            () -> {
              stopping = true;
              creation.cancel();
              if (resource == null && !gone) {
                lookUp();
              } else {
                review();
              }
            });
  }

  @Override
  public void detach() {
    context.loop().execute(this::close);
  }

  @Override
  public void release() {
    context.loop().execute(this::closeAndRelease);
  }

  private void closeAndRelease() {
    close();
    if (resource != null && !gone) {
      Optional<Instant> keepUntil =
          context
              .settings()
              .retention()
              .keepUntil(kind, resource, result.getPhase(), context.clock().instant());
      context
          .api()
          .release(kind, resource, keepUntil)
          .subscribe()
          .with(done -> {}, cause -> warn("release", "which is left to the sweep", cause));
    }
  }

  /** Asks the API server, once any request to create the pod has been answered. */
  private void lookUp() {
    if (stage == Stage.CLOSED) {
      return;
    }
    lookUp.cancel();
    lookUp =
        creation
            .answered()
            .chain(() -> context.api().find(kind.type(), key))
            .subscribe()
            .with(
                found -> found.ifPresentOrElse(this::seeUnannounced, this::onAbsent),
                this::lookUpFailed);
  }

  private void lookUpFailed(Throwable cause) {
    warn("read", "and will try again", cause);
    lookUp = context.loop().after(RECHECK_INTERVAL, this::lookUp);
  }

  private void onAbsent() {
    if (knownToExist || stopping) {
      gone = true;
      review();
    } else {
      creation.resume();
    }
  }

  private void seeUnannounced(T current) {
    lookUp = context.loop().after(RECHECK_INTERVAL, this::lookUp);
    see(current);
  }

  private void see(T current) {
    if (resource == null) {
      creation.cancel();
      if (heldSlots.isEmpty()) {
        heldSlots.hold(context.capacity().occupy(attempt));
      }
    }
    if (!knownToExist) {
      knownToExist = true;
      observer.created(ByteString.copyFromUtf8(current.getMetadata().getUid()));
    }
    resource = current;
    if (stage != Stage.REPORTING && stage != Stage.CLOSED) {
      kind.pod(current).ifPresent(monitor::observe);
      kind.pod(current).ifPresent(reporter::observe);
    }
    review();
  }

  /** Takes whatever step the stage and the pod's latest state call for. */
  private void review() {
    timer.cancel();
    if (isOver()) {
      heldSlots.close();
    }
    if (stage == Stage.FOLLOWING) {
      follow();
    }
    if (stage == Stage.CONCLUDED && isOver()) {
      stage = Stage.REPORTING;
      monitor.close();
      reading = reporter.finish(result, doubt()).subscribe().with(done -> {});
    }
    if (isOver() || stage == Stage.REPORTING || stage == Stage.CLOSED) {
      return;
    }
    if (stopping || stage == Stage.CONCLUDED) {
      reporter.stopping(monitor.outlook());
    }
    if (stopping || (stage == Stage.CONCLUDED && result.getPhase() != Phase.FAILED)) {
      delete();
    }
  }

  private void follow() {
    Instant now = context.clock().instant();
    ResourceState state = resource == null ? vanished() : kind.state(resource, monitor.seen(), now);
    if (state instanceof ResourceState.Settling settling) {
      if (!stopping && !gone) {
        timer = context.loop().after(Duration.between(now, settling.until()), this::review);
        return;
      }
      state = settling.likely();
    }
    if (stopping && !hasEndedByItself(state)) {
      // The log of a task that timed out says where it hung, and goes with the deletion.
      if (resource != null && !resource.isMarkedForDeletion()) {
        reporter.gatherDiagnostics();
      }
      if (isOver()) {
        conclude(new ResourceState.Failed(TaskReports.aborted()));
      }
    } else if (!(state instanceof ResourceState.Unfinished unfinished)) {
      conclude(state);
    } else if (gone || doubt().isPresent()) {
      conclude(gone ? vanished() : lost(doubt().orElseThrow()));
    } else {
      reporter.progress(unfinished.progress(), monitor.outlook());
      unfinished
          .reviewAt()
          .ifPresent(at -> timer = context.loop().after(Duration.between(now, at), this::review));
    }
  }

  /** Whether the task ended before the stop reached it, in which case its result stands. */
  private boolean hasEndedByItself(ResourceState state) {
    boolean untouched = resource != null && !resource.isMarkedForDeletion();
    return !deleting
        && (state instanceof ResourceState.Completed
            || (untouched && hasStopped() && !(state instanceof ResourceState.Unfinished)));
  }

  private void conclude(ResourceState state) {
    stage = Stage.CONCLUDING;
    creation.cancel();
    reading = reporter.result(state, hasStopped()).subscribe().with(this::concluded);
  }

  /** A failure is recorded before its pod has stopped, since a deletion's end hides its cause. */
  private void concluded(AttemptReport report) {
    stage = Stage.CONCLUDED;
    result = report;
    if (report.getPhase() == Phase.FAILED && !hasStopped()) {
      observer.giveUp(report);
    }
    review();
  }

  private void delete() {
    if (deleting) {
      return;
    }
    deleting = true;
    context.api().delete(kind, key).subscribe().with(done -> {}, this::deleteFailed);
  }

  private void deleteFailed(Throwable cause) {
    warn("delete", "and will try again", cause);
    deleting = false;
    timer = context.loop().after(RECHECK_INTERVAL, this::review);
  }

  private void warn(String action, String next, Throwable cause) {
    String what = kind.type().getSimpleName().toLowerCase(Locale.ROOT) + " " + key;
    ExecutionLog.about(
        attempt.execution(),
        () -> LOG.warnf("Cannot %s %s, %s: %s", action, what, next, ApiServer.message(cause)));
  }

  /** For a resource that has gone in spite of its finalizer. */
  private ResourceState vanished() {
    String message =
        "%s %s was removed before its task ended".formatted(kind.type().getSimpleName(), key);
    return new ResourceState.Failed(
        TaskReports.retryableSystemFailure("ResourceDeletedExternally", message));
  }

  private ResourceState lost(String cause) {
    return new ResourceState.Failed(
        TaskReports.retryableSystemFailure("NodeLost", "Pod %s is lost. %s".formatted(key, cause)));
  }

  /** Whether the work is known to have stopped, or never began. */
  private boolean hasStopped() {
    return resource == null ? gone && !knownToExist : kind.hasStopped(resource);
  }

  /** Why nobody waits any longer for the work to stop, if so. */
  private Optional<String> doubt() {
    if (hasStopped()) {
      return Optional.empty();
    }
    String removed = "The pod was removed before its node had confirmed its end.";
    return monitor.lost().or(() -> gone ? Optional.of(removed) : Optional.empty());
  }

  private boolean isOver() {
    return hasStopped() || doubt().isPresent();
  }

  private void close() {
    stage = Stage.CLOSED;
    creation.cancel();
    Stream.of(timer, lookUp, reading).forEach(Cancellable::cancel);
    monitor.close();
    reporter.close();
    heldSlots.close();
    onClosed.accept(this);
  }
}
