package turboprop.gateway.core.attempt;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static turboprop.gateway.core.task.Samples.command;

import com.google.protobuf.ByteString;
import flyteidl.core.ExecutionError.ErrorKind;
import flyteidl.core.TaskExecution.Phase;
import flyteidl.core.TaskLog;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.junit.jupiter.api.Test;
import turboprop.gateway.core.attempt.AttemptEffect.Await;
import turboprop.gateway.core.attempt.AttemptEffect.Find;
import turboprop.gateway.core.attempt.AttemptEffect.Forget;
import turboprop.gateway.core.attempt.AttemptEffect.Start;
import turboprop.gateway.core.attempt.AttemptEffect.Stop;
import turboprop.gateway.core.task.Samples;
import turboprop.gateway.core.task.TaskReports;
import turboprop.state.v1.CommandLedger;
import turboprop.state.v1.Placement;
import turboprop.v1.AbortAttempt;
import turboprop.v1.AttemptId;
import turboprop.v1.AttemptReport;
import turboprop.v1.Data;
import turboprop.v1.LaunchAttempt;

class AttemptMachineTest {
  private static final AttemptId ID = Samples.id("n0");
  private static final Placement AGENT =
      Placement.newBuilder().setPlugin("agent-service").setDeployment("warehouse").build();
  private static final Placement PROCESS = Placement.newBuilder().setClaims(true).build();
  private static final AttemptReport SUCCESS = TaskReports.succeeded(Data.getDefaultInstance());
  private static final LaunchAttempt LAUNCH =
      Samples.launch().setPreviousCheckpointUri("/earlier").build();

  private final Bench bench = new Bench();

  @Test
  void aStepWithRoomCostsTwoDecisionsAndOneStatus() {
    assertThat(launch(Optional.of(AGENT))).containsExactly(new Start(ID));
    assertThat(report(SUCCESS)).containsExactly(new Forget(ID));

    assertThat(phases()).containsExactly(Phase.SUCCEEDED);
    assertThat(last().getPlugin()).isEqualTo("agent-service");
    assertThat(last().hasStartedAt()).isTrue();
    assertThat(last().getCheckpointUri()).isEqualTo("/earlier");
    assertThat(bench.hasEnded()).isTrue();
  }

  @Test
  void aLateRepeatStartsNothingAndGivesItsRoomBack() {
    launch(Optional.of(AGENT));
    report(SUCCESS);
    bench.takeOver();
    assertThat(launch(Optional.of(AGENT))).containsExactly(new Forget(ID));
    assertThat(phases()).containsExactly(Phase.SUCCEEDED);
  }

  @Test
  void aWaitingAttemptSaysWhyOnceAndIsSafeToStartAfterATakeover() {
    launch(Optional.empty());
    report(TaskReports.progress(Phase.QUEUED, "no slot"));
    assertThat(bench.takeOver()).containsExactly(new Await(Samples.EXECUTION, ID, LAUNCH));
    report(TaskReports.progress(Phase.QUEUED, "no slot"));

    assertThat(phases()).containsExactly(Phase.QUEUED);
    assertThat(last().hasStartedAt()).isFalse();
    assertThat(bench.decide(new AttemptEvent.Placed(ID, AGENT))).containsExactly(new Start(ID));
  }

  @Test
  void afterATakeoverRunningWorkIsCountedBeforeAnyWaitingAttemptQueues() {
    bench.decide(
        new AttemptEvent.Commanded(
            Samples.command(1, "a").setLaunch(LAUNCH).build(), Optional.empty()));
    bench.decide(
        new AttemptEvent.Commanded(
            Samples.command(2, "b").setLaunch(LAUNCH).build(), Optional.of(PROCESS)));

    assertThat(bench.takeOver())
        .containsExactly(
            new Find(Samples.EXECUTION, Samples.id("b"), LAUNCH, PROCESS, Optional.empty()),
            new Await(Samples.EXECUTION, Samples.id("a"), LAUNCH));
  }

  @Test
  void aCallWithNoHandleIsNeverMadeAgain() {
    launch(Optional.of(AGENT));
    assertThat(bench.takeOver()).containsExactly(new Forget(ID));
    assertThat(last().getError().getCode()).isEqualTo("OutcomeUnknown");
    assertThat(last().getError().getKind()).isEqualTo(ErrorKind.USER);
    assertThat(last().getRecoverable()).isTrue();
  }

  @Test
  void aJobIsFoundByItsHandleOnItsDeployment() {
    launch(Optional.of(AGENT));
    ByteString handle = ByteString.EMPTY;
    bench.decide(new AttemptEvent.Created(ID, handle));
    assertThat(bench.takeOver())
        .containsExactly(new Find(Samples.EXECUTION, ID, LAUNCH, AGENT, Optional.of(handle)));
  }

  @Test
  void anAbortOfAnUnknownAttemptIsAnswered() {
    assertThat(abort()).isEmpty();
    assertThat(phases()).containsExactly(Phase.ABORTED);
  }

  @Test
  void anAbortOfAWaitingAttemptNeedsNoRunner() {
    launch(Optional.empty());
    assertThat(abort()).containsExactly(new Forget(ID));
    assertThat(bench.decide(new AttemptEvent.Placed(ID, AGENT))).isEmpty();
    assertThat(phases()).containsExactly(Phase.ABORTED);
  }

  @Test
  void aStopsTimeoutStartsWhenItsRunnerSaysAlsoAfterATakeover() {
    launch(Optional.of(PROCESS));
    bench.decide(new AttemptEvent.GaveUp(ID, TaskReports.retryableSystemFailure("Evicted", "")));
    bench.decide(new AttemptEvent.StopDelayed(ID, "grace", Instant.EPOCH.plusSeconds(150)));
    bench.advance(Duration.ofSeconds(70));
    bench.takeOver();
    bench.advance(Duration.ofSeconds(139));
    assertThat(phases()).containsExactly(Phase.INITIALIZING);
    assertThat(last().getReason()).isEqualTo("grace");

    bench.advance(Duration.ofSeconds(1));
    assertThat(last().getStopUnconfirmed()).isTrue();
    assertThat(last().getPresumedStopped()).isFalse();
  }

  @Test
  void aDelayThatCameBeforeTheAbortCounts() {
    launch(Optional.of(PROCESS));
    bench.decide(new AttemptEvent.StopDelayed(ID, "grace", Instant.EPOCH.plusSeconds(150)));
    abort();
    bench.advance(Duration.ofSeconds(200));
    report(SUCCESS);
    assertThat(phases()).containsExactly(Phase.INITIALIZING, Phase.SUCCEEDED);
  }

  @Test
  void aVerdictGetsTheCheckpointThatWasSavedDuringTheStop() {
    launch(Optional.of(PROCESS));
    bench.decide(new AttemptEvent.GaveUp(ID, TaskReports.retryableSystemFailure("Evicted", "")));
    report(TaskReports.aborted().toBuilder().setCheckpointUri("/saved").build());
    assertThat(last().getError().getCode()).isEqualTo("Evicted");
    assertThat(last().getCheckpointUri()).isEqualTo("/saved");
  }

  @Test
  void workThatMayStillRunDoesNotPassOnItsOwnCheckpoint() {
    launch(Optional.of(PROCESS));
    AttemptReport evicted = TaskReports.retryableSystemFailure("Evicted", "");
    bench.decide(new AttemptEvent.GaveUp(ID, evicted.toBuilder().setCheckpointUri("/own").build()));
    report(
        TaskReports.aborted().toBuilder()
            .setStopUnconfirmed(true)
            .setPresumedStopped(true)
            .setReason("Its node is gone.")
            .build());
    assertThat(last().getCheckpointUri()).isEqualTo("/earlier");
    assertThat(last().getPresumedStopped()).isTrue();
    assertThat(last().getStopUnconfirmed()).as("forbids an older propeller to retry").isFalse();
    assertThat(last().getReason()).startsWith("Stop unconfirmed").endsWith("Its node is gone.");
  }

  @Test
  void aResultThatBeatsTheStopStands() {
    launch(Optional.of(PROCESS));
    assertThat(abort()).containsExactly(new Stop(ID));
    assertThat(phases()).isEmpty();
    report(SUCCESS);
    assertThat(phases()).containsExactly(Phase.SUCCEEDED);
  }

  @Test
  void anUnconfirmedStopEndsTheAttemptAndIsStillPursued() {
    launch(Optional.of(PROCESS));
    abort();
    bench.advance(Bench.STOP_TIMEOUT);
    assertThat(last().getStopUnconfirmed()).isTrue();

    assertThat(bench.takeOver()).endsWith(new Stop(ID));
    report(TaskReports.aborted());
    assertThat(phases()).containsExactly(Phase.ABORTED);
    assertThat(bench.hasEnded()).isTrue();
  }

  @Test
  void aFailureWaitsUntilItsJobIsStopped() {
    launch(Optional.of(AGENT));
    AttemptReport failure = TaskReports.retryableSystemFailure("AgentLost", "");
    assertThat(bench.decide(new AttemptEvent.GaveUp(ID, failure))).containsExactly(new Stop(ID));
    assertThat(phases()).isEmpty();
    report(TaskReports.aborted());
    assertThat(last().getError()).isEqualTo(failure.getError());
    assertThat(last().getStopUnconfirmed()).isFalse();
  }

  @Test
  void aFailureWhoseJobIsOutOfReachSaysSo() {
    launch(Optional.of(AGENT));
    AttemptReport failure = TaskReports.retryableSystemFailure("AgentLost", "");
    bench.decide(new AttemptEvent.GaveUp(ID, failure));
    report(TaskReports.aborted().toBuilder().setStopUnconfirmed(true).build());
    assertThat(last().getError()).isEqualTo(failure.getError());
    assertThat(last().getStopUnconfirmed()).isTrue();
  }

  @Test
  void hugeNewsIsCutDownAndEarlierLinksStay() {
    launch(Optional.of(AGENT));
    TaskLog link = TaskLog.newBuilder().setUri("here").build();
    TaskLog huge = TaskLog.newBuilder().setUri("x".repeat(1 << 20)).build();
    report(TaskReports.progress(Phase.RUNNING, "").toBuilder().addLogs(huge).addLogs(link).build());
    report(TaskReports.permanentUserFailure("E", "head" + "é€".repeat(1 << 20) + "tail"));

    String message = last().getError().getMessage();
    assertThat(message).startsWith("head").endsWith("tail").doesNotContain("\uFFFD");
    assertThat(message.getBytes(UTF_8).length).isBetween(32_000, 32 * 1024);
    assertThat(last().getLogsList()).containsExactly(link);
  }

  @Test
  void anAttemptThatCannotBeStoredFailsAlone() {
    launch(Optional.of(AGENT));
    var unstorable = command(2, "nul\0").setLaunch(LAUNCH).build();
    assertThat(bench.decide(new AttemptEvent.Commanded(unstorable, Optional.of(AGENT))))
        .containsExactly(new Forget(unstorable.getAttempt()));
    report(SUCCESS);
    assertThat(phases()).containsExactly(Phase.FAILED, Phase.SUCCEEDED);
  }

  @Test
  void anAttemptWhoseRowsAreDamagedFailsAndSaysThatItMayStillRun() {
    launch(Optional.of(Placement.getDefaultInstance()));
    List.of("ledger", "attempt/n0#0", "launch/n0#0").forEach(bench::damage);
    bench.takeOver();

    assertThat(bench.statuses())
        .singleElement()
        .satisfies(
            status -> {
              assertThat(status.getExecution()).isEqualTo(command(1, "n0").getExecution());
              assertThat(status.getAttempt()).isEqualTo(command(1, "n0").getAttempt());
              assertThat(status.getReport().getError().getCode()).isEqualTo("StateUnreadable");
              assertThat(status.getReport().getReason()).startsWith("Stop unconfirmed");
            });
    assertThat(bench.hasEnded()).isTrue();
  }

  @Test
  void rowsOfANewerFormatAreRefused() {
    var rows = Map.of("ledger", CommandLedger.newBuilder().setFormat(2).build().toByteString());
    assertThatThrownBy(() -> ExecutionAttempts.restore(rows)).hasMessageContaining("format 2");
  }

  @Test
  void anAttemptEndsWhenItsRunnerSaysThatItDid() {
    launch(Optional.of(PROCESS));
    bench.advance(Duration.ofSeconds(52));
    report(TaskReports.endedBy(SUCCESS, Instant.ofEpochSecond(15)));

    assertThat(last().getEndedAt().getSeconds()).isEqualTo(15);
    assertThat(bench.statuses().get(0).getOccurredAt()).isEqualTo(last().getEndedAt());
  }

  @Test
  void aNewOwnerLooksAtAStopBeforeItCallsItUnconfirmed() {
    launch(Optional.of(PROCESS));
    abort();
    bench.takeOverAfter(Bench.STOP_TIMEOUT.multipliedBy(2));
    report(TaskReports.permanentUserFailure("Cancelled", "by the stop"));

    assertThat(phases()).containsExactly(Phase.ABORTED);
    assertThat(last().getStopUnconfirmed()).isFalse();
  }

  private List<AttemptEffect> launch(Optional<Placement> room) {
    return bench.decide(
        new AttemptEvent.Commanded(command(1, "n0").setLaunch(LAUNCH).build(), room));
  }

  private List<AttemptEffect> abort() {
    var abort = command(2, "n0").setAbort(AbortAttempt.getDefaultInstance()).build();
    return bench.decide(new AttemptEvent.Commanded(abort, Optional.empty()));
  }

  private List<AttemptEffect> report(AttemptReport report) {
    return bench.decide(new AttemptEvent.Reported(ID, report));
  }

  private List<Phase> phases() {
    return bench.statuses().stream().map(status -> status.getReport().getPhase()).toList();
  }

  private AttemptReport last() {
    return bench.statuses().get(bench.statuses().size() - 1).getReport();
  }
}
