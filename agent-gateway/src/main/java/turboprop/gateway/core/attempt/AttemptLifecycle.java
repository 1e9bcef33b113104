package turboprop.gateway.core.attempt;

import static turboprop.state.v1.LiveAttempt.Stage.ABANDONED;
import static turboprop.state.v1.LiveAttempt.Stage.HANDED_OVER;
import static turboprop.state.v1.LiveAttempt.Stage.STOPPING;
import static turboprop.state.v1.LiveAttempt.Stage.WAITING;

import com.google.protobuf.ByteString;
import com.google.protobuf.Timestamp;
import flyteidl.core.TaskExecution.Phase;
import java.time.Duration;
import java.time.Instant;
import java.util.Optional;
import turboprop.gateway.core.task.TaskReports;
import turboprop.runtime.machine.Decision;
import turboprop.runtime.machine.Records;
import turboprop.state.v1.LiveAttempt;
import turboprop.state.v1.LiveAttempt.Stage;
import turboprop.state.v1.Outgoing;
import turboprop.state.v1.Placement;
import turboprop.v1.AttemptId;
import turboprop.v1.AttemptReport;
import turboprop.v1.LaunchAttempt;
import turboprop.v1.TaskCommand;
import turboprop.v1.TaskStatus;
import turboprop.workflow.Times;

/**
 * Moves attempts through their stages, within one decision.
 *
 * <pre>
 * WAITING -> HANDED_OVER -> STOPPING -> ABANDONED
 * </pre>
 *
 * An attempt can end in any stage. Its one final status goes out when it ends or when it is
 * abandoned, whichever is first. News that does not fit the stage is late, and is dropped.
 */
public final class AttemptLifecycle {
  /** For an attempt with no row. It is above any version that the attempt can have had. */
  static final int LAST_VERSION = Integer.MAX_VALUE;

  /** After the database lost commits, versions jump by this, past any already published. */
  private static final long LOST_VERSIONS = 100_000;

  /** For an attempt whose placement the database lost. It names no runner. */
  private static final Placement LOST_PLACEMENT = Placement.newBuilder().setClaims(true).build();

  private final ExecutionAttempts attempts;
  private final Decision<AttemptEffect> decision;
  private final Duration stopTimeout;
  private final RecentResults results;

  AttemptLifecycle(
      ExecutionAttempts attempts,
      Decision<AttemptEffect> decision,
      Duration stopTimeout,
      RecentResults results) {
    this.results = results;
    this.attempts = attempts;
    this.decision = decision;
    this.stopTimeout = stopTimeout;
  }

  void onCommand(TaskCommand command, Optional<Placement> room) {
    AttemptId id = command.getAttempt();
    boolean isNews = attempts.accept(command, decision);
    Optional<LiveAttempt> known = attempts.find(id);
    if (command.hasCheck()) {
      new AttemptReconciliation(attempts, this).onCheck(command);
    } else if (isNews && command.hasAbort()) {
      known.ifPresentOrElse(
          attempt -> stop(attempt, TaskReports.aborted()),
          () -> answerForGone(id, TaskReports.aborted()));
    } else if (command.hasLaunch() && known.isEmpty()) {
      if (isNews) {
        launch(id, command.getLaunch(), room);
      } else {
        decision.perform(new AttemptEffect.Forget(id));
      }
    }
  }

  /** Repeats an ended attempt's final status if it is in memory, or sends {@code otherwise}. */
  void answerForGone(AttemptId id, AttemptReport otherwise) {
    results
        .of(attempts.execution(), id)
        .ifPresentOrElse(decision::publish, () -> publish(id, LAST_VERSION, whole(otherwise)));
  }

  private AttemptReport whole(AttemptReport update) {
    return StatusReports.updated(
        AttemptReport.getDefaultInstance(), update, attempts.execution(), decision);
  }

  void onPlaced(AttemptId id, Placement placement) {
    inStage(id, WAITING).ifPresent(attempt -> handOver(attempt, placement));
  }

  void onCreated(AttemptId id, ByteString handle) {
    attempts.find(id).ifPresent(attempt -> save(attempt.toBuilder().setHandle(handle)));
  }

  void onReported(AttemptId id, AttemptReport report) {
    if (TaskReports.isFinal(report)) {
      attempts.find(id).ifPresent(attempt -> end(attempt, report));
    } else {
      inStage(id, WAITING)
          .or(() -> inStage(id, HANDED_OVER))
          .ifPresent(attempt -> progress(attempt, report));
    }
  }

  void onGaveUp(AttemptId id, AttemptReport failure) {
    inStage(id, HANDED_OVER).ifPresent(attempt -> stop(attempt, failure));
  }

  void onStopDelayed(AttemptId id, String reason, Instant due) {
    inStage(id, HANDED_OVER)
        .or(() -> inStage(id, STOPPING))
        .ifPresent(attempt -> delayStop(attempt, reason, due));
  }

  private void delayStop(LiveAttempt attempt, String reason, Instant due) {
    AttemptReport known = attempt.getReport();
    Phase phase = known.getPhase() == Phase.UNDEFINED ? Phase.INITIALIZING : known.getPhase();
    LiveAttempt.Builder next =
        known.getReason().equals(reason)
            ? attempt.toBuilder()
            : announce(attempt, known.toBuilder().setPhase(phase).setReason(reason).build());
    save(next.setStopDue(Times.timestamp(due)));
    if (attempt.getStage() == STOPPING) {
      startStopTimeout(next.build());
    }
  }

  private void startStopTimeout(LiveAttempt attempt) {
    Instant due = Times.instant(attempt.getStopDue());
    Instant from = due.isAfter(decision.now()) ? due : decision.now();
    decision.setTimer(Records.name(attempt.getId()), from.plus(stopTimeout));
  }

  void onTimer(LiveAttempt attempt) {
    AttemptId id = attempt.getId();
    if (attempt.getStage() == WAITING) {
      decision.perform(
          new AttemptEffect.Await(attempts.execution(), id, attempts.takeRestoredLaunch(id)));
    } else {
      onStopOverdue(attempt);
    }
  }

  private void onStopOverdue(LiveAttempt attempt) {
    if (attempt.getStage() == STOPPING) {
      save(announce(attempt, unconfirmed(attempt.getVerdict())).setStage(ABANDONED));
    }
  }

  /**
   * An attempt that was waiting queues again on a timer, which fires only when the whole partition
   * has been taken over. Any sooner, it could be given a slot that running work is about to occupy.
   */
  void onTakeover(LiveAttempt attempt) {
    AttemptId id = attempt.getId();
    if (attempt.getStage() == WAITING) {
      decision.setTimer(Records.name(id), decision.now());
    } else if (attempt.hasHandle() || attempt.getPlacement().getClaims()) {
      if (attempt.getStage() == STOPPING) {
        // The work may have stopped while no gateway owned the partition.
        save(attempt.toBuilder().setStopInherited(true));
        startStopTimeout(attempt);
      }
      find(attempt, attempts.takeRestoredLaunch(id));
    } else if (attempt.getStage() == HANDED_OVER) {
      end(attempt, outcomeUnknown(attempt.getPlacement()));
    } else {
      onStopOverdue(attempt);
      remove(id);
    }
  }

  /** Fails the one attempt that the event was about. */
  void onFault(AttemptEvent event, String cause) {
    AttemptReport failure = internalError(cause);
    Optional<LiveAttempt> known = attempts.find(event.attempt());
    if (event instanceof AttemptEvent.Commanded commanded) {
      boolean isNews = attempts.accept(commanded.command(), decision);
      if (known.isEmpty() && !commanded.command().hasCheck()) {
        decision.perform(new AttemptEffect.Forget(event.attempt()));
        if (isNews) {
          publish(
              event.attempt(),
              LAST_VERSION,
              StatusReports.bounded(failure, attempts.execution(), decision));
        }
      }
    }
    if (event instanceof AttemptEvent.Reported reported && TaskReports.isFinal(reported.report())) {
      known.ifPresent(attempt -> end(attempt, failure));
    } else {
      known.ifPresent(attempt -> stop(attempt, failure));
    }
  }

  /** Handles an event whose commit the database lost. A launch may have run, so it fails. */
  void onLostEvent(AttemptEvent event) {
    if (event instanceof AttemptEvent.Commanded commanded && commanded.command().hasLaunch()) {
      if (attempts.accept(commanded.command(), decision)) {
        LaunchAttempt launch = commanded.command().getLaunch();
        LiveAttempt attempt = abandonAsLost(event.attempt());
        attempts.add(attempt, launch, decision);
        find(attempt, launch);
      }
    } else {
      event.dispatch(this);
    }
  }

  /**
   * After lost commits, an attempt that was stored as waiting may have run, so it fails. The
   * takeover that follows stops its work, and adopts the other attempts.
   */
  void onLostState(LiveAttempt attempt) {
    if (attempt.getStage() == WAITING && attempts.awaitsTakeover(attempt.getId())) {
      attempts.update(abandonAsLost(attempt.getId()), decision);
    } else {
      long version = Math.min(LAST_VERSION - LOST_VERSIONS, attempt.getVersion() + LOST_VERSIONS);
      save(attempt.toBuilder().setVersion((int) Math.max(attempt.getVersion(), version)));
    }
  }

  /** Publishes the attempt's failure, and gives the row that stays until its work has stopped. */
  private LiveAttempt abandonAsLost(AttemptId id) {
    AttemptReport failure =
        TaskReports.permanentSystemFailure(
            "StateLost",
            "The gateway's database lost its last commits. Whether this attempt ran is unknown");
    AttemptReport report = StatusReports.timed(whole(unconfirmed(failure)), now());
    publish(id, LAST_VERSION, report);
    return LiveAttempt.newBuilder()
        .setId(id)
        .setStage(ABANDONED)
        .setPlacement(LOST_PLACEMENT)
        .setVersion(LAST_VERSION)
        .setReport(report)
        .build();
  }

  /** Fails an attempt without waiting for its stop, since no runner may be watching it. */
  void failAtOnce(LiveAttempt attempt, String cause) {
    AttemptReport failure = internalError(cause);
    if (attempt.getStage() != ABANDONED) {
      announce(attempt, attempt.getStage() == WAITING ? failure : unconfirmed(failure));
    }
    decision.perform(new AttemptEffect.Stop(attempt.getId()));
    remove(attempt.getId());
  }

  private void launch(AttemptId id, LaunchAttempt launch, Optional<Placement> room) {
    LiveAttempt attempt =
        LiveAttempt.newBuilder()
            .setId(id)
            .setStage(WAITING)
            .setReport(
                AttemptReport.newBuilder().setCheckpointUri(launch.getPreviousCheckpointUri()))
            .build();
    attempts.add(attempt, launch, decision);
    room.ifPresentOrElse(
        placement -> handOver(attempt, placement),
        () -> decision.perform(new AttemptEffect.Await(attempts.execution(), id, launch)));
  }

  private void handOver(LiveAttempt attempt, Placement placement) {
    LiveAttempt.Builder next = attempt.toBuilder().setStage(HANDED_OVER).setPlacement(placement);
    next.getReportBuilder().setPlugin(placement.getPlugin()).setStartedAt(now());
    save(next);
    decision.perform(new AttemptEffect.Start(attempt.getId()));
  }

  private void find(LiveAttempt attempt, LaunchAttempt launch) {
    Optional<ByteString> handle =
        attempt.hasHandle() ? Optional.of(attempt.getHandle()) : Optional.empty();
    decision.perform(
        new AttemptEffect.Find(
            attempts.execution(), attempt.getId(), launch, attempt.getPlacement(), handle));
    if (attempt.getStage() != HANDED_OVER) {
      decision.perform(new AttemptEffect.Stop(attempt.getId()));
    }
  }

  private void progress(LiveAttempt attempt, AttemptReport report) {
    if (!StatusReports.updated(attempt.getReport(), report, attempts.execution(), decision)
        .equals(attempt.getReport())) {
      save(announce(attempt, report));
    }
  }

  void stop(LiveAttempt attempt, AttemptReport verdict) {
    if (attempt.getStage() == WAITING) {
      end(attempt, verdict);
    } else if (attempt.getStage() == HANDED_OVER) {
      save(
          attempt.toBuilder()
              .setStage(STOPPING)
              .setVerdict(StatusReports.bounded(verdict, attempts.execution(), decision)));
      startStopTimeout(attempt);
      decision.perform(new AttemptEffect.Stop(attempt.getId()));
    }
  }

  /** Ends an attempt. If it was stopped because of a failure, that failure is its result. */
  private void end(LiveAttempt attempt, AttemptReport report) {
    if (attempt.getStage() != ABANDONED) {
      AttemptReport verdict = StatusReports.afterStop(attempt.getVerdict(), report);
      boolean failedByStop = attempt.getStopInherited() && report.getPhase() == Phase.FAILED;
      announce(attempt, verdict.getPhase() == Phase.FAILED || failedByStop ? verdict : report);
    }
    remove(attempt.getId());
  }

  private void remove(AttemptId id) {
    attempts.remove(id, decision);
    decision.cancelTimer(Records.name(id));
    decision.perform(new AttemptEffect.Forget(id));
  }

  /** Publishes the attempt's next status, and gives the row that remembers it. */
  private LiveAttempt.Builder announce(LiveAttempt attempt, AttemptReport update) {
    AttemptReport report =
        StatusReports.timed(
            StatusReports.updated(attempt.getReport(), update, attempts.execution(), decision),
            now());
    int version = attempt.getVersion() + 1;
    publish(attempt.getId(), version, report);
    return attempt.toBuilder().setVersion(version).setReport(report);
  }

  void publish(AttemptId id, int version, AttemptReport report) {
    TaskStatus status =
        TaskStatus.newBuilder()
            .setExecution(attempts.execution())
            .setAttempt(id)
            .setVersion(version)
            .setOccurredAt(report.hasEndedAt() ? report.getEndedAt() : now())
            .setReport(StatusReports.forPropeller(report))
            .build();
    Outgoing record = Records.of(status);
    decision.publish(record);
    if (TaskReports.isFinal(report)) {
      results.add(attempts.execution(), id, record, decision.now());
    }
  }

  private void save(LiveAttempt.Builder attempt) {
    attempts.update(attempt.build(), decision);
  }

  private Optional<LiveAttempt> inStage(AttemptId id, Stage stage) {
    return attempts.find(id).filter(attempt -> attempt.getStage() == stage);
  }

  private Timestamp now() {
    return Times.timestamp(decision.now());
  }

  private static AttemptReport unconfirmed(AttemptReport verdict) {
    return verdict.toBuilder().setStopUnconfirmed(true).build();
  }

  /** Only the user can tell whether the task may run twice, so this spends the user's retries. */
  private static AttemptReport outcomeUnknown(Placement placement) {
    return TaskReports.retryableUserFailure(
        "OutcomeUnknown",
        "The gateway was interrupted while it handed this task to '%s'. Whether the task ran there is unknown"
            .formatted(placement.getDeployment()));
  }

  private static AttemptReport internalError(String cause) {
    return TaskReports.retryableSystemFailure(
        "GatewayError", "The gateway could not handle this attempt: " + cause);
  }
}
