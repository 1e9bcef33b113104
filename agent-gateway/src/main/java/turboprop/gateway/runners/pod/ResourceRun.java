package turboprop.gateway.runners.pod;

import com.google.protobuf.ByteString;
import flyteidl.core.TaskExecution.Phase;
import io.fabric8.kubernetes.api.model.Pod;
import io.smallrye.mutiny.Uni;
import io.smallrye.mutiny.subscription.Cancellable;
import java.time.Duration;
import java.time.Instant;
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
import turboprop.gateway.core.task.AttemptFailure;
import turboprop.gateway.core.task.TaskReports;
import turboprop.gateway.runners.pod.state.ContainerStates;
import turboprop.gateway.runners.pod.state.PodStates;
import turboprop.gateway.runners.pod.state.ResourceState;
import turboprop.runtime.telemetry.ExecutionLog;
import turboprop.v1.AttemptReport;

/**
 * Sees one attempt's pod through: has it created or adopts it, follows it to a verdict, stops
 * whatever still runs, and only then makes the final report. All of it happens on the loop.
 */
final class ResourceRun implements AttemptRun, ResourceCreation.Listener {
  private static final Logger LOG = Logger.getLogger(ResourceRun.class);

  /** A pod that comes and goes while the informer is reconnecting is never reported by it. */
  private static final Duration INFORMER_PATIENCE = Duration.ofSeconds(30);

  private enum Stage {
    FOLLOWING,
    /** The result is being read. */
    CONCLUDING,
    /** The result is known, and waits for the pod to stop. */
    CONCLUDED,
    REPORTED,
    CLOSED
  }

  private final PodContext host;
  private final Attempt attempt;
  private final ResourceKey key;
  private final RunObserver observer;
  private final Consumer<ResourceRun> onClosed;
  private final HeldSlots seat = new HeldSlots();
  private final ResourceCreation creation;
  private final PodDiagnostics evidence;

  private Stage stage = Stage.FOLLOWING;
  private AttemptReport result = TaskReports.aborted();
  private @Nullable Pod pod;
  private Cancellable timer = RunnerLoop.NOTHING;
  private Cancellable lookUp = RunnerLoop.NOTHING;
  private Cancellable reading = RunnerLoop.NOTHING;
  private boolean knownToExist;
  private boolean gone;
  private boolean stopping;
  private boolean deleting;

  ResourceRun(
      PodContext host,
      Attempt attempt,
      Slot slot,
      RunObserver observer,
      Consumer<ResourceRun> onClosed) {
    this.host = host;
    this.attempt = attempt;
    this.key = ResourceKey.of(attempt);
    this.observer = observer;
    this.onClosed = onClosed;
    this.creation = new ResourceCreation(host, attempt, seat, this);
    this.evidence = new PodDiagnostics(host, attempt);
    seat.hold(slot);
  }

  ResourceKey key() {
    return key;
  }

  void create() {
    creation.begin();
  }

  /**
   * The finalizer keeps a pod in place, so one that is missing and was never seen is yet to come.
   */
  void adopt(Optional<Pod> cached, Optional<ByteString> handle) {
    knownToExist |= handle.isPresent();
    if (stage == Stage.FOLLOWING && pod == null) {
      cached.ifPresentOrElse(this::onChanged, this::lookUp);
    }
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
  public void exists(Optional<Pod> created) {
    created.ifPresentOrElse(this::seeUnannounced, this::lookUp);
  }

  @Override
  public void waiting(AttemptReport progress) {
    observer.report(progress);
  }

  @Override
  public void failed(AttemptReport failure) {
    if (stage == Stage.FOLLOWING) {
      gone = pod == null;
      conclude(Uni.createFrom().item(failure));
    }
  }

  @Override
  public void stop() {
    host.loop()
        .execute(
            () -> {
              stopping = true;
              creation.cancel();
              if (pod == null && !gone) {
                lookUp();
              } else {
                review();
              }
            });
  }

  @Override
  public void detach() {
    host.loop().execute(this::close);
  }

  @Override
  public void release() {
    host.loop()
        .execute(
            () -> {
              close();
              if (pod != null && !gone) {
                Optional<Instant> keepUntil =
                    host.settings()
                        .retention()
                        .keepUntil(pod, result.getPhase(), host.clock().instant());
                host.api()
                    .release(pod, keepUntil)
                    .subscribe()
                    .with(
                        done -> {},
                        cause ->
                            ExecutionLog.about(
                                attempt.execution(),
                                () ->
                                    LOG.warnf(
                                        "Cannot release pod %s, which is left to the sweep: %s",
                                        key, ApiServer.message(cause))));
              }
            });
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
            .chain(() -> host.api().find(key))
            .subscribe()
            .with(
                found -> found.ifPresentOrElse(this::seeUnannounced, this::onAbsent),
                this::lookUpFailed);
  }

  private void lookUpFailed(Throwable cause) {
    ExecutionLog.about(
        attempt.execution(),
        () ->
            LOG.warnf("Cannot read pod %s, and will try again: %s", key, ApiServer.message(cause)));
    lookUp = host.loop().after(INFORMER_PATIENCE, this::lookUp);
  }

  private void onAbsent() {
    if (knownToExist || stopping) {
      gone = true;
      review();
    } else {
      creation.resume();
    }
  }

  private void seeUnannounced(Pod current) {
    lookUp = host.loop().after(INFORMER_PATIENCE, this::lookUp);
    see(current);
  }

  private void see(Pod current) {
    if (pod == null) {
      creation.cancel();
      if (seat.isEmpty()) {
        seat.hold(host.capacity().occupy(attempt));
      }
    }
    if (!knownToExist) {
      knownToExist = true;
      observer.created(ByteString.copyFromUtf8(current.getMetadata().getUid()));
    }
    pod = current;
    review();
  }

  /** Takes whatever step the stage and the pod's latest state call for. */
  private void review() {
    timer.cancel();
    if (hasStopped()) {
      seat.close();
    }
    if (stage == Stage.FOLLOWING) {
      follow();
    }
    if (stage == Stage.CONCLUDED && hasStopped()) {
      stage = Stage.REPORTED;
      observer.report(result);
    }
    boolean mustStop = stopping || (stage == Stage.CONCLUDED && result.getPhase() != Phase.FAILED);
    if (mustStop && stage != Stage.CLOSED && !hasStopped()) {
      delete();
    }
  }

  private void follow() {
    Instant now = host.clock().instant();
    ResourceState verdict =
        pod == null ? PodStates.vanished(key.toString()) : host.settings().states().judge(pod, now);
    if (stopping && !hasEndedByItself(verdict)) {
      // The log of a task that timed out says where it hung, and goes with the deletion.
      if (pod != null && pod.getMetadata().getDeletionTimestamp() == null) {
        evidence.gather(pod);
      }
      if (hasStopped()) {
        conclude(host.files().withRemains(attempt, TaskReports.aborted()));
      }
    } else if (verdict instanceof ResourceState.Unfinished unfinished && !gone) {
      AttemptReport.Builder progress = withLinks(unfinished.progress()).toBuilder();
      if (progress.getPhase() == Phase.RUNNING) {
        host.files().liveDeck(attempt).ifPresent(progress::setDeckUri);
      }
      observer.report(progress.build());
      unfinished
          .reviewAt()
          .ifPresent(at -> timer = host.loop().after(Duration.between(now, at), this::review));
    } else {
      conclude(
          outcome(
              verdict instanceof ResourceState.Unfinished
                  ? PodStates.vanished(key.toString())
                  : verdict));
    }
  }

  /** Such a result counts although the attempt is being stopped. */
  private boolean hasEndedByItself(ResourceState verdict) {
    boolean untouched = pod != null && pod.getMetadata().getDeletionTimestamp() == null;
    return !deleting
        && (verdict instanceof ResourceState.Completed
            || (untouched && hasStopped() && !(verdict instanceof ResourceState.Unfinished)));
  }

  private Uni<AttemptReport> outcome(ResourceState verdict) {
    if (verdict instanceof ResourceState.Crashed crashed) {
      return host.files().outcomeOfCrash(attempt, crashed.failure());
    }
    return verdict instanceof ResourceState.Failed failed
        ? host.files().withRemains(attempt, failed.failure())
        : host.files().outcome(attempt);
  }

  private void conclude(Uni<AttemptReport> outcome) {
    stage = Stage.CONCLUDING;
    creation.cancel();
    Instant endedBy =
        Optional.ofNullable(pod).flatMap(ContainerStates::endedBy).orElse(host.clock().instant());
    reading =
        outcome
            .onFailure()
            .recoverWithItem(AttemptFailure::reportOf)
            .map(report -> TaskReports.endedBy(report, endedBy))
            .emitOn(host.loop())
            .map(this::withLinks)
            .invoke(
                report -> {
                  if (pod != null && report.getPhase() == Phase.FAILED) {
                    evidence.gather(pod);
                  }
                })
            .chain(evidence::attachTo)
            .onFailure()
            .recoverWithItem(AttemptFailure::reportOf)
            .emitOn(host.loop())
            .subscribe()
            .with(this::concluded);
  }

  /** A failure is recorded before its pod is deleted, since the deletion would hide its cause. */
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
    host.api()
        .delete(key)
        .subscribe()
        .with(
            done -> {},
            cause -> {
              ExecutionLog.about(
                  attempt.execution(),
                  () ->
                      LOG.warnf(
                          "Cannot delete pod %s, and will try again: %s",
                          key, ApiServer.message(cause)));
              deleting = false;
              timer = host.loop().after(INFORMER_PATIENCE, this::review);
            });
  }

  private AttemptReport withLinks(AttemptReport report) {
    return pod == null
        ? report
        : report.toBuilder()
            .addAllLogs(host.settings().links().of(attempt, pod, host.clock().instant()))
            .build();
  }

  private boolean hasStopped() {
    return gone || (pod != null && ContainerStates.haveStopped(pod));
  }

  private void close() {
    stage = Stage.CLOSED;
    creation.cancel();
    Stream.of(timer, lookUp, reading).forEach(Cancellable::cancel);
    seat.close();
    onClosed.accept(this);
  }
}
