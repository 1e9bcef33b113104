package turboprop.gateway.core.attempt;

import static org.assertj.core.api.Assertions.assertThat;
import static turboprop.gateway.core.task.Samples.id;

import flyteidl.core.ExecutionError.ErrorKind;
import flyteidl.core.TaskExecution.Phase;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import org.junit.jupiter.api.Test;
import turboprop.gateway.core.attempt.AttemptEffect.Forget;
import turboprop.gateway.core.attempt.AttemptEffect.Stop;
import turboprop.gateway.core.task.Samples;
import turboprop.gateway.core.task.TaskReports;
import turboprop.state.v1.Placement;
import turboprop.v1.AbortAttempt;
import turboprop.v1.AttemptId;
import turboprop.v1.AttemptReport;
import turboprop.v1.CheckAttempts;
import turboprop.v1.CheckAttempts.Outstanding;
import turboprop.v1.Data;
import turboprop.v1.TaskCommand;
import turboprop.v1.TaskStatus;

class AttemptReconciliationTest {
  private static final Placement PROCESS = Placement.newBuilder().setClaims(true).build();
  private static final AttemptReport SUCCESS = TaskReports.succeeded(Data.getDefaultInstance());

  private final Bench bench = new Bench();

  @Test
  void aCheckChangesNothingIfNothingWasLost() {
    launch(1, "a");
    report("a", TaskReports.progress(Phase.RUNNING, ""));
    var rows = bench.rows();

    assertThat(check(1, awaited("a", 1).setNextStatus(2))).isEmpty();
    assertThat(bench.statuses()).hasSize(1);
    assertThat(bench.rows()).isEqualTo(rows);
  }

  @Test
  void aLaunchThatNeverArrivedCostsASystemRetryAndIsDroppedIfItComesLate() {
    check(1, awaited("a", 1));
    assertLost(ErrorKind.SYSTEM);

    assertThat(launch(1, "a")).containsExactly(new Forget(id("a")));
    bench.takeOver();
    check(1, awaited("a", 1));
    assertLost(ErrorKind.SYSTEM);
  }

  @Test
  void aLaunchThatLaterCommandsPassedOverNeverArrivedEither() {
    launch(1, "a");
    launch(3, "c");
    bench.takeOver();
    check(3, awaited("a", 1), awaited("b", 2), awaited("c", 3));

    assertThat(bench.statuses()).extracting(TaskStatus::getAttempt).containsExactly(id("b"));
    assertLost(ErrorKind.SYSTEM);
  }

  @Test
  void aLostResultIsSentAgainAlsoInAnswerToAnAbort() {
    launch(1, "a");
    report("a", SUCCESS);
    check(1, awaited("a", 1));
    command(Samples.command(2, "a").setAbort(AbortAttempt.getDefaultInstance()));

    assertThat(bench.statuses()).hasSize(3).containsOnly(bench.statuses().get(0));
  }

  @Test
  void aResultThatIsNoLongerAtHandCostsOneOfTheUsersRetries() {
    launch(1, "a");
    report("a", SUCCESS);
    bench.takeOver();
    check(1, awaited("a", 1));
    assertLost(ErrorKind.USER);
  }

  @Test
  void aDamagedLedgerProvesNoLaunchLost() {
    launch(1, "a");
    report("a", SUCCESS);
    bench.damage("ledger");
    bench.takeOver();
    check(1, awaited("a", 1));
    assertLost(ErrorKind.USER);
  }

  @Test
  void lostProgressIsSentAgain() {
    launch(1, "a");
    report("a", TaskReports.progress(Phase.RUNNING, ""));
    check(1, awaited("a", 1));

    assertThat(bench.statuses()).hasSize(2).containsOnly(bench.statuses().get(0));
  }

  @Test
  void aLostAbortIsMadeUpForAndSoIsTheNewsThatItWasNotConfirmed() {
    launch(1, "a");
    assertThat(check(2, awaited("a", 1).setStopping(true))).containsExactly(new Stop(id("a")));
    bench.advance(Bench.STOP_TIMEOUT);
    bench.takeOver();
    check(2, awaited("a", 1).setStopping(true));

    assertThat(bench.statuses()).hasSize(2).containsOnly(bench.statuses().get(0));
    assertThat(last().getStopUnconfirmed()).isTrue();
  }

  @Test
  void aStopWhoseResultIsLostIsConfirmedOnlyIfTheAttemptNeverRan() {
    launch(1, "a");
    report("a", SUCCESS);
    bench.takeOver();

    check(3, awaited("a", 1).setStopping(true));
    assertThat(last().getReason()).startsWith("Stop unconfirmed");
    check(3, awaited("b", 2).setStopping(true));
    assertThat(last().getStopUnconfirmed()).isFalse();
  }

  @Test
  void onlyACompleteAndCurrentListStopsWhatItDoesNotName() {
    launch(1, "a");
    launch(2, "b");
    var part = CheckAttempts.newBuilder().setPart(1).addAttempts(awaited("a", 1));

    assertThat(check(1, awaited("a", 1))).isEmpty();
    assertThat(command(numbered(2).setCheck(part))).isEmpty();
    assertThat(check(2, awaited("a", 1))).containsExactly(new Stop(id("b")));
  }

  @Test
  void whatLostCommitsMayHaveStartedIsStoppedAndNotStartedAgain() {
    launch(1, "running");
    var waiting = Samples.command(2, "waiting").setLaunch(Samples.launch()).build();
    bench.decide(new AttemptEvent.Commanded(waiting, Optional.empty()));
    var replayed = Samples.command(3, "replayed").setLaunch(Samples.launch()).build();

    assertThat(stopped(bench.takeOverAfterLoss())).containsExactly(id("waiting"));
    var again = new AttemptEvent.Commanded(replayed, Optional.empty());
    assertThat(stopped(bench.afterLoss(Optional.of(again)))).containsExactly(id("replayed"));
    assertThat(stopped(bench.takeOver())).containsExactly(id("replayed"), id("waiting"));
    report("waiting", SUCCESS);
    assertThat(stopped(bench.takeOver())).containsExactly(id("replayed"));

    assertThat(bench.statuses())
        .allMatch(status -> status.getReport().getError().getCode().equals("StateLost"))
        .allMatch(status -> status.getReport().getStopUnconfirmed())
        .extracting(TaskStatus::getAttempt)
        .containsExactly(id("waiting"), id("replayed"));
    report("running", SUCCESS);
    assertThat(bench.statuses().get(2).getVersion()).isGreaterThan(1000);
  }

  @Test
  void anAttemptThatArrivedAfterTheLossGoesOnWaiting() {
    var fresh = Samples.command(1, "fresh").setLaunch(Samples.launch()).build();
    bench.decide(new AttemptEvent.Commanded(fresh, Optional.empty()));
    bench.afterLoss(Optional.empty());
    assertThat(bench.statuses()).isEmpty();
  }

  private static List<AttemptId> stopped(List<AttemptEffect> effects) {
    assertThat(effects)
        .allMatch(it -> it instanceof AttemptEffect.Find || it instanceof AttemptEffect.Stop);
    return effects.stream()
        .filter(AttemptEffect.Stop.class::isInstance)
        .map(AttemptEffect::attempt)
        .toList();
  }

  private void assertLost(ErrorKind budget) {
    assertThat(last().getError().getCode()).isEqualTo("RecordsLost");
    assertThat(last().getError().getKind()).isEqualTo(budget);
    assertThat(last().getRecoverable()).isTrue();
  }

  private static Outstanding.Builder awaited(String node, long launchedIn) {
    return Outstanding.newBuilder().setAttempt(id(node)).setLaunchedIn(launchedIn);
  }

  private static TaskCommand.Builder numbered(long sequence) {
    return TaskCommand.newBuilder().setExecution(Samples.EXECUTION).setSequence(sequence);
  }

  private List<AttemptEffect> check(long sequence, Outstanding.Builder... awaited) {
    CheckAttempts.Builder check = CheckAttempts.newBuilder();
    Arrays.stream(awaited).forEach(check::addAttempts);
    return command(numbered(sequence).setCheck(check));
  }

  private List<AttemptEffect> launch(long sequence, String node) {
    return command(Samples.command(sequence, node).setLaunch(Samples.launch()));
  }

  private List<AttemptEffect> command(TaskCommand.Builder command) {
    return bench.decide(new AttemptEvent.Commanded(command.build(), Optional.of(PROCESS)));
  }

  private void report(String node, AttemptReport report) {
    bench.decide(new AttemptEvent.Reported(id(node), report));
  }

  private AttemptReport last() {
    return bench.statuses().get(bench.statuses().size() - 1).getReport();
  }
}
