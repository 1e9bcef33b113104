package turboprop.gateway.runners.pod;

import flyteidl.core.TaskExecution.Phase;
import io.fabric8.kubernetes.api.model.Pod;
import io.smallrye.mutiny.Uni;
import io.smallrye.mutiny.subscription.Cancellable;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import turboprop.gateway.core.runner.RunObserver;
import turboprop.gateway.core.runner.RunnerLoop;
import turboprop.gateway.core.task.Attempt;
import turboprop.gateway.core.task.AttemptFailure;
import turboprop.gateway.core.task.TaskFiles;
import turboprop.gateway.core.task.TaskReports;
import turboprop.gateway.runners.pod.log.PodLog;
import turboprop.gateway.runners.pod.state.ContainerStates;
import turboprop.gateway.runners.pod.state.DiskEvictions;
import turboprop.gateway.runners.pod.state.PodLoss;
import turboprop.gateway.runners.pod.state.ResourceState;
import turboprop.v1.AttemptReport;

/**
 * Makes the reports of one {@link ResourceRun}, with its files, links and log. Runs on the loop.
 */
final class ResourceReporter {
  /** Most stops are over by then, and need no status of their own. */
  private static final Duration USUAL_STOP = Duration.ofSeconds(2);

  private final PodContext context;
  private final Attempt attempt;
  private final RunObserver observer;
  private final PodDiagnostics diagnostics;
  private final PodLog log;

  private Optional<Pod> pod = Optional.empty();
  private Optional<PodLoss> announced = Optional.empty();
  private Cancellable announcement = RunnerLoop.NOTHING;
  private boolean hasLastArtifacts;

  ResourceReporter(PodContext context, Attempt attempt, RunObserver observer) {
    this.context = context;
    this.attempt = attempt;
    this.observer = observer;
    this.diagnostics = new PodDiagnostics(context, attempt);
    this.log = new PodLog(context.logs(), context.files(), attempt, context.logLoop());
  }

  /** An earlier gateway may have stored a part of the log. */
  void adopt() {
    log.adopt();
  }

  void observe(Pod current) {
    pod = Optional.of(current);
    log.observe(current);
  }

  void progress(AttemptReport report, Optional<PodLoss> outlook) {
    AttemptReport.Builder progress = withLinks(report).toBuilder();
    outlook.map(PodLoss::meanwhile).filter(it -> !it.isEmpty()).ifPresent(progress::setReason);
    if (progress.getPhase() == Phase.RUNNING) {
      context.files().liveDeck(attempt).ifPresent(progress::setDeckUri);
    }
    observer.report(progress.build());
  }

  /** Says what a stop waits for, which also keeps the gateway from timing it out. */
  void stopping(Optional<PodLoss> outlook) {
    if (outlook.isPresent() && !outlook.equals(announced)) {
      announced = outlook;
      announcement.cancel();
      PodLoss loss = outlook.get();
      announcement =
          context.loop().after(USUAL_STOP, () -> observer.stopDelayed(loss.meanwhile(), loss.at()));
    }
  }

  /** Saves the pod's events and the end of its log, which go with its deletion. */
  void gatherDiagnostics() {
    pod.ifPresent(diagnostics::gather);
  }

  /**
   * The result that a state stands for. It never fails.
   *
   * @param stopped whether the work has stopped, so that it can add no checkpoint or deck
   */
  Uni<AttemptReport> result(ResourceState state, boolean stopped) {
    Optional<Instant> endedBy = pod.flatMap(ContainerStates::endedBy);
    Uni<AttemptReport> outcome;
    if (state instanceof ResourceState.Failed failed) {
      outcome = Uni.createFrom().item(failed.failure());
    } else if (state instanceof ResourceState.Crashed crashed) {
      outcome = context.files().outcomeOfCrash(attempt, crashed.failure());
      hasLastArtifacts = stopped;
    } else {
      outcome = diskEviction().chain(this::outcomeOfCleanExit);
      hasLastArtifacts = true;
    }
    return onLoop(outcome)
        .map(report -> endedBy.map(time -> TaskReports.endedBy(report, time)).orElse(report))
        .map(this::withLinks)
        .invoke(
            report -> {
              if (report.getPhase() == Phase.FAILED) {
                gatherDiagnostics();
              }
            })
        .chain(diagnostics::attachTo)
        .plug(this::onLoop);
  }

  /**
   * Makes the final report, once the log is stored.
   *
   * @param doubt why the work is given up although it may still run, if it is
   */
  Uni<Void> finish(AttemptReport result, Optional<String> doubt) {
    announcement.cancel();
    Instant now = context.clock().instant();
    Uni<AttemptReport> report =
        hasLastArtifacts
            ? Uni.createFrom().item(result)
            : context.files().withArtifacts(attempt, result).onFailure().recoverWithItem(result);
    if (doubt.isPresent()) {
      observer.stopDelayed(doubt.get(), now.plus(TaskFiles.COPY_TIMEOUT));
      report = report.chain(it -> context.files().presumedStopped(attempt, it, doubt.get()));
    }
    return Uni.combine()
        .all()
        .unis(onLoop(report), log.finish(doubt))
        .with((last, stored) -> TaskReports.endedBy(last, now))
        .emitOn(context.loop())
        .invoke(observer::report)
        .replaceWithVoid();
  }

  void close() {
    announcement.cancel();
    log.close();
  }

  /** If the gateway may not read events, the pod's status stands. */
  private Uni<Optional<AttemptReport>> diskEviction() {
    return pod.filter(DiskEvictions::canHappenTo)
        .map(
            it ->
                context
                    .api()
                    .evictions(it)
                    .onFailure()
                    .recoverWithItem(List.of())
                    .map(events -> DiskEvictions.among(events, it)))
        .orElseGet(() -> Uni.createFrom().item(Optional.empty()));
  }

  private Uni<AttemptReport> outcomeOfCleanExit(Optional<AttemptReport> eviction) {
    return eviction
        .map(failure -> context.files().withArtifacts(attempt, failure))
        .orElseGet(() -> context.files().outcome(attempt));
  }

  private AttemptReport withLinks(AttemptReport report) {
    var linked = report.toBuilder();
    pod.map(it -> context.settings().links().of(attempt, it, context.clock().instant()))
        .ifPresent(linked::addAllLogs);
    return linked.build();
  }

  private Uni<AttemptReport> onLoop(Uni<AttemptReport> report) {
    return report.onFailure().recoverWithItem(AttemptFailure::reportOf).emitOn(context.loop());
  }
}
