package turboprop.gateway.process;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static turboprop.gateway.process.Rig.eventually;
import static turboprop.gateway.process.Rig.isGone;
import static turboprop.gateway.process.Rig.read;
import static turboprop.gateway.process.Rig.script;
import static turboprop.gateway.task.Samples.attempt;

import com.google.protobuf.util.JsonFormat;
import flyteidl.core.ExecutionError.ErrorKind;
import flyteidl.core.Secret;
import flyteidl.core.TaskExecution.Phase;
import java.io.IOException;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import turboprop.gateway.runner.Reservation;
import turboprop.gateway.task.Attempt;
import turboprop.gateway.task.Samples;
import turboprop.state.v1.Placement;
import turboprop.v1.AttemptId;
import turboprop.v1.AttemptReport;
import turboprop.v1.LaunchAttempt;

/** Supervision, with shell scripts as tasks. */
class ProcessRunnerTest {
  private static final String[] SETTINGS = {"warmStarts: false", "stopGrace: 200ms", "slots: 1"};

  private final Path root;
  private final Path pids;
  private final Path gate;
  private final Rig rig;

  ProcessRunnerTest(@TempDir Path root) {
    this.root = root;
    pids = root.resolve("pids");
    gate = root.resolve("gate");
    rig = new Rig(root, SETTINGS);
  }

  @AfterEach
  void close() {
    rig.close();
  }

  @Test
  void aTaskHasItsOwnFoldersAndNoneOfTheGatewaysSecrets() {
    AttemptReport report = run(script("pwd; echo $TMPDIR; env"));
    List<String> log = logOf(report).lines().toList();

    assertThat(report.getPhase()).isEqualTo(Phase.SUCCEEDED);
    assertThat(log)
        .contains("FLYTE_INTERNAL_EXECUTION_ID=run")
        .noneMatch(line -> line.endsWith("=private"));
    eventually(() -> Files.notExists(Path.of(log.get(0))) && Files.notExists(Path.of(log.get(1))));
    assertThat(rig.runner.usage().getUsed()).isZero();
  }

  @Test
  void aCrashGivesTheExitCodeAndTheEndOfTheLog() {
    AttemptReport report = run(script("seq 100000; echo last words >&2; exit 3"));
    assertThat(report.getError().getMessage()).contains("exit code 3").endsWith("last words");
    assertThat(report.getError().getKind()).isEqualTo(ErrorKind.USER);
    assertThat(report.getRecoverable()).isTrue();
  }

  @Test
  void aMissingProgramIsNamed() {
    LaunchAttempt.Builder launch = script("");
    launch.getTemplateBuilder().getContainerBuilder().setCommand(0, "no-such-program");
    assertThat(run(launch).getError().getMessage()).contains("Cannot run no-such-program");
  }

  @Test
  void aRawContainerIsRefusedBeforeItQueues() {
    LaunchAttempt.Builder launch = script("true");
    launch.getTemplateBuilder().setType("raw-container");
    assertThatThrownBy(() -> rig.reserve(attempt("n0", launch)))
        .hasMessageContaining("raw container");
  }

  @Test
  void aPodOfOneContainerRunsAsAProcess() throws IOException {
    AttemptReport report =
        run(
            pod(
                """
                {"command": ["sh", "-c"], "args": ["echo $OWN ${FROM-unset} {{.perRetryUniqueKey}}"],
                 "env": [{"name": "OWN", "value": "mine"}, {"name": "FROM", "valueFrom": {}}]}"""));
    assertThat(report.getPhase()).isEqualTo(Phase.SUCCEEDED);
    assertThat(logOf(report)).isEqualTo("mine unset run_n0_0");
  }

  @Test
  void aPodOfTwoContainersIsRefusedBeforeItQueues() throws IOException {
    Attempt attempt = attempt("n0", pod("{}, {}"));
    assertThatThrownBy(() -> rig.reserve(attempt)).hasMessageContaining("exactly one container");
  }

  @Test
  void anElementOfALegacyMapIsReadFromUnderItsIndex() throws IOException {
    Path outputs = root.resolve("outputs.pb");
    Files.write(outputs, Samples.values("o0", Samples.text("third")).toByteArray());
    String script =
        "to={{.outputPrefix}}/$(printenv $BATCH_JOB_ARRAY_INDEX_VAR_NAME); mkdir -p $to; cp %s $to";
    LaunchAttempt.Builder launch = script(script.formatted(outputs)).setAppendsIndex(true);
    launch.getTemplateBuilder().setInterface(Samples.launch().getTemplate().getInterface());
    AttemptId element = Samples.id("n0").toBuilder().setElement(2).build();

    assertThat(rig.start(attempt(Samples.EXECUTION, element, launch)).output()).isEqualTo("third");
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
  void anEagerTaskTakesNoSlot() {
    LaunchAttempt.Builder eager = script("true");
    eager.getTemplateBuilder().getMetadataBuilder().setIsEager(true);
    Reservation parent = rig.reserve(attempt("parent", eager));
    assertThat(run(script("true")).getPhase()).isEqualTo(Phase.SUCCEEDED);
    parent.slot().release();
  }

  @Test
  void aTaskGetsOnlyTheSecretsThatItAsksFor() throws IOException {
    Path group = Files.createDirectories(root.resolve("secrets/db"));
    for (String key : List.of("user", "password", "other")) {
      Files.writeString(group.resolve(key), "the " + key);
    }
    LaunchAttempt.Builder launch =
        script("echo $_FSEC_DB_USER; cat $FILE; echo; ls $FLYTE_SECRETS_DEFAULT_DIR/db");
    var secrets = launch.getTemplateBuilder().getSecurityContextBuilder();
    secrets.addSecrets(secret("user").setMountRequirement(Secret.MountType.ENV_VAR));
    secrets.addSecrets(secret("password").setEnvVar("FILE")).addSecrets(secret("missing"));
    assertThat(logOf(run(launch)).lines()).containsExactly("the user", "the password", "password");

    secrets.addSecrets(secret("../../tasks/id"));
    assertThat(rig.start(attempt("n1", launch)).end().getError().getMessage())
        .contains("plain file names");
  }

  @Test
  void aCheckpointOutsideTheStoreIsReportedOnlyIfItExists() {
    LaunchAttempt.Builder launch = script("true");
    launch.getSettingsBuilder().setRawOutputPrefix(root.resolve("mine").toString());
    assertThat(run(launch).getCheckpointUri()).isEmpty();

    launch
        .getTemplateBuilder()
        .getContainerBuilder()
        .setCommand(2, "mkdir -p {{.checkpointOutputPrefix}}");
    assertThat(rig.start(attempt("n1", launch)).end().getCheckpointUri())
        .startsWith(root.resolve("mine").toString());
  }

  @Test
  void aSweepSparesWhatIsRunning() throws IOException {
    Path oldLog = Path.of(URI.create(run(script("echo done")).getLogs(0).getUri()));
    Path oldFolder = oldLog.resolveSibling("work");
    eventually(() -> Files.notExists(oldFolder));
    var running = rig.start(attempt("n1", gated().launch().toBuilder()));
    assertThat(read(pids)).isNotEmpty();

    WorkDir.open(root.resolve("tasks")).sweep(Instant.now().plusSeconds(60));
    Files.createFile(gate);
    assertThat(oldLog).doesNotExist();
    assertThat(running.end().getPhase()).isEqualTo(Phase.SUCCEEDED);
  }

  /** Notes its id, and ends when the gate opens or the test's folder goes. */
  private Attempt gated() {
    String wait = "while [ ! -e %s ] && [ -e %s ]; do sleep 0.05; done".formatted(gate, root);
    return attempt("n0", script("echo $$ >> " + pids + "; " + wait));
  }

  private AttemptReport run(LaunchAttempt.Builder launch) {
    return rig.start(attempt("n0", launch)).end();
  }

  private static LaunchAttempt.Builder pod(String containers) throws IOException {
    LaunchAttempt.Builder launch = script("");
    var spec = launch.getTemplateBuilder().getK8SPodBuilder().getPodSpecBuilder();
    JsonFormat.parser().merge("{\"containers\": [" + containers + "]}", spec);
    return launch;
  }

  private static String logOf(AttemptReport report) {
    return read(Path.of(URI.create(report.getLogs(0).getUri())));
  }

  private static Secret.Builder secret(String key) {
    return Secret.newBuilder().setGroup("db").setKey(key);
  }
}
