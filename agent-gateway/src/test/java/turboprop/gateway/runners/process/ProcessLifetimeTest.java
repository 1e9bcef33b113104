package turboprop.gateway.runners.process;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;
import static turboprop.gateway.core.task.Samples.attempt;
import static turboprop.gateway.runners.process.Rig.eventually;
import static turboprop.gateway.runners.process.Rig.isGone;
import static turboprop.gateway.runners.process.Rig.read;
import static turboprop.gateway.runners.process.Rig.script;

import flyteidl.core.ExecutionError.ErrorKind;
import flyteidl.core.TaskExecution.Phase;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import turboprop.gateway.core.task.Attempt;
import turboprop.gateway.runners.process.files.AttemptFolder;
import turboprop.gateway.runners.process.files.WorkDir;
import turboprop.state.v1.Placement;
import turboprop.v1.AttemptReport;

/** How processes end, and how they outlive a gateway, with shell scripts as tasks. */
class ProcessLifetimeTest {
  private static final String[] SETTINGS = {"warmStarts: false", "stopGrace: 200ms", "slots: 1"};

  private final Path root;
  private final Path pids;
  private final Path gate;
  private final Rig rig;

  ProcessLifetimeTest(@TempDir(factory = SharedFolder.class) Path root) {
    this.root = root;
    pids = root.resolve("pids");
    gate = root.resolve("gate");
    rig = new Rig(root, SETTINGS);
  }

  @AfterEach
  void close() {
    rig.close();
  }

  @ParameterizedTest
  @ValueSource(strings = {"exit 0", "exit 1", "stop", "supervisor killed"})
  void noDescendantOutlivesItsAttempt(String end) {
    String detach = "(setsid env -i sh -c 'echo $$ > %s; exec sleep 600' &)".formatted(pids);
    String wait = "while [ ! -s %s ]; do sleep 0.05; done; echo $PPID > %s".formatted(pids, gate);
    String last = end.startsWith("exit") ? end : "sleep 600";
    var task = rig.start(attempt("n0", script(String.join("; ", detach, wait, last))));
    long supervisor = Long.parseLong(read(gate));
    if (end.equals("stop")) {
      task.run.stop();
    } else if (end.equals("supervisor killed")) {
      ProcessHandle.of(supervisor).orElseThrow().destroyForcibly();
    }
    assertThat(task.end().getStopUnconfirmed()).isFalse();
    assumeTrue(
        rig.runner.limitations().stream()
            .noneMatch(text -> text.matches(".*(subreaper|namespace).*")));
    assertThat(isGone(Long.parseLong(read(pids)))).isTrue();
  }

  @Test
  void aStopEndsTheWholeGroupEvenIfItIgnoresSigterm() {
    var task =
        rig.start(attempt("n0", script("trap '' TERM; sleep 600 & echo $! > " + pids + "; wait")));
    long grandchild = Long.parseLong(read(pids));
    task.run.stop();
    assertThat(task.end().getPhase()).isEqualTo(Phase.ABORTED);
    eventually(() -> isGone(grandchild));
  }

  @Test
  void aTaskOutlivesItsGatewayAndIsAdoptedNotRepeated() throws IOException {
    Attempt attempt = gated();
    Placement placement = rig.start(attempt).placement;
    String first = read(pids);
    rig.close();

    try (var next = new Rig(root, SETTINGS)) {
      var adopted = next.find(attempt, placement);
      assertThat(next.runner.usage().getUsed()).isEqualTo(1);
      Files.createFile(gate);
      assertThat(adopted.end().getPhase()).isEqualTo(Phase.SUCCEEDED);
      assertThat(next.find(attempt, placement).end().getPhase()).isEqualTo(Phase.SUCCEEDED);
    }
    assertThat(read(pids)).isEqualTo(first);
  }

  @Test
  void anAttemptThatWasRecordedButNeverLaunchedStillRuns() {
    Attempt attempt = attempt("n0", script("true"));
    Placement placement = rig.reserve(attempt).placement();
    assertThat(rig.find(attempt, placement).end().getPhase()).isEqualTo(Phase.SUCCEEDED);
  }

  @Test
  void aTaskThatTheDatabaseHasForgottenIsStoppedWithoutItsPlacement() {
    Attempt attempt = gated();
    rig.start(attempt);
    long process = Long.parseLong(read(pids));
    rig.close();

    try (var next = new Rig(root, SETTINGS)) {
      next.runner.stopUnrecorded(attempt).await().indefinitely();
    }
    eventually(() -> isGone(process));
  }

  @Test
  void aForgottenTaskThatHadNotStartedNeverDoes() {
    Attempt attempt = attempt("n0", script("echo ran > " + pids));
    rig.runner.stopUnrecorded(attempt).await().indefinitely();
    assertThat(rig.start(attempt).end().getPhase()).isEqualTo(Phase.FAILED);
    assertThat(pids).doesNotExist();
  }

  @Test
  void anAttemptOnAnotherHostIsNotStartedHere() {
    Placement elsewhere = Placement.newBuilder().setDeployment("elsewhere").build();
    AttemptReport report = rig.find(gated(), elsewhere).end();
    assertThat(report.getError().getCode()).isEqualTo("ProcessLost");
    assertThat(report.getStopUnconfirmed()).isTrue();
  }

  @Test
  void aTaskWhoseSupervisorIsKilledIsEndedAndReportedLost() {
    var task = rig.start(gated());
    ProcessHandle process = ProcessHandle.of(Long.parseLong(read(pids))).orElseThrow();
    process.parent().orElseThrow().destroyForcibly();

    AttemptReport report = task.end();
    assertThat(report.getError().getKind()).isEqualTo(ErrorKind.SYSTEM);
    assertThat(report.getRecoverable()).isTrue();
    eventually(() -> isGone(process.pid()));
  }

  @Test
  void aStopEndsAnAttemptWhoseInputsCannotBeStored() throws IOException {
    Files.createSymbolicLink(root.resolve("store/metadata"), Path.of("nowhere"));
    var task = rig.start(attempt("n0", script("cat {{.input}}")));
    eventually(() -> rig.files.stalls().executions() == 1);

    task.run.stop();

    assertThat(task.end().getPhase()).isEqualTo(Phase.ABORTED);
    assertThat(task.end().getStopUnconfirmed()).isFalse();
    eventually(() -> rig.files.stalls().executions() == 0);
  }

  @Test
  void tasksStoppedOnExitCountAsLost() {
    Attempt attempt = gated();
    Placement placement;
    try (var sandbox = new Rig(root, "warmStarts: false", "stopOnExit: true")) {
      placement = sandbox.start(attempt).placement;
      assertThat(isGone(Long.parseLong(read(pids)))).isFalse();
    }
    assertThat(isGone(Long.parseLong(read(pids)))).isTrue();
    assertThat(rig.find(attempt, placement).end().getError().getCode()).isEqualTo("ProcessLost");
  }

  @Test
  void aSweepSparesWhatIsRunningAndWhatNoGatewayHasReadYet() throws IOException {
    WorkDir workDir = WorkDir.open(root.resolve("tasks"));
    Attempt unread = attempt("n1", gated().launch().toBuilder());
    Placement placement = rig.start(unread).placement;
    assertThat(read(pids)).isNotEmpty();
    workDir.sweep(Instant.now().plusSeconds(60));
    rig.close();
    Files.createFile(gate);
    eventually(() -> !workDir.folderOf(unread).isRunning());

    // Its scratch folders are gone, so a gateway has reported it.
    AttemptFolder reported = workDir.folderOf(attempt("n2", script("")));
    reported.claimForNobody();
    Files.writeString(reported.log().path(), "private");
    workDir.sweep(Instant.EPOCH);
    assertThat(reported.path().toFile().list()).containsExactly("claim");
    assertThat(workDir.folderOf(unread).cwd()).exists();
    try (var next = new Rig(root, SETTINGS)) {
      AttemptReport report = next.find(unread, placement).end();
      assertThat(report.getPhase()).isEqualTo(Phase.SUCCEEDED);
      assertThat(report.hasEndedAt()).isTrue();
    }
    workDir.sweep(Instant.now().plusSeconds(60));
    assertThat(reported.path()).doesNotExist();
  }

  /** Notes its id, and ends when the gate opens or the test's folder goes. */
  private Attempt gated() {
    String wait = "while [ ! -e %s ] && [ -e %s ]; do sleep 0.05; done".formatted(gate, root);
    return attempt("n0", script("echo $$ >> " + pids + "; " + wait));
  }
}
