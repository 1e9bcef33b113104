package turboprop.gateway.runners.process;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static turboprop.gateway.core.task.Samples.attempt;
import static turboprop.gateway.runners.process.Rig.eventually;
import static turboprop.gateway.runners.process.Rig.read;
import static turboprop.gateway.runners.process.Rig.script;

import com.google.protobuf.util.JsonFormat;
import flyteidl.core.ExecutionError.ErrorKind;
import flyteidl.core.Resources.ResourceName;
import flyteidl.core.Secret;
import flyteidl.core.TaskExecution.Phase;
import java.io.File;
import java.io.IOException;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import turboprop.gateway.core.runner.Reservation;
import turboprop.gateway.core.task.Attempt;
import turboprop.gateway.core.task.Samples;
import turboprop.gateway.runners.process.files.WorkDir;
import turboprop.state.v1.Placement;
import turboprop.v1.AttemptId;
import turboprop.v1.AttemptReport;
import turboprop.v1.LaunchAttempt;

/** What a process is given and what is reported of it, with shell scripts as tasks. */
class ProcessRunnerTest {
  private static final String[] SETTINGS = {"warmStarts: false", "stopGrace: 200ms", "slots: 1"};

  private final Path root;
  private final Path pids;
  private final Path gate;
  private final Rig rig;

  ProcessRunnerTest(@TempDir(factory = SharedFolder.class) Path root) {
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
  void aPodOfOneContainerRunsAsAProcessAndWhatItCannotHaveIsNamed() throws IOException {
    Path group = Files.createDirectories(root.resolve("secrets/db"));
    Files.writeString(group.resolve("user"), "ada");
    LaunchAttempt.Builder launch =
        pod(
            """
            {"name": "main", "command": ["sh", "-c"],
             "args": ["echo $OWN $URL $DB_user ${FROM-unset} {{.perRetryUniqueKey}}; exit 1"],
             "volumeMounts": [{"name": "data", "mountPath": "/data"}],
             "envFrom": [{"prefix": "DB_", "secretRef": {"name": "db"}}, {"configMapRef": {"name": "tuning"}}],
             "env": [{"name": "OWN", "value": "mine"},
                     {"name": "USER", "valueFrom": {"secretKeyRef": {"name": "db", "key": "user"}}},
                     {"name": "URL", "value": "$(USER)@$(HOST)"},
                     {"name": "LOST", "valueFrom": {"secretKeyRef": {"name": "db", "key": "pin"}}},
                     {"name": "MAYBE", "valueFrom": {"secretKeyRef": {"name": "db", "key": "x", "optional": true}}},
                     {"name": "FROM", "valueFrom": {"fieldRef": {"fieldPath": "status.podIP"}}}]}""");
    launch.getTemplateBuilder().getMetadataBuilder().setPodTemplateName("large");
    AttemptReport report = run(launch);

    assertThat(logOf(report)).isEqualTo("mine ada@$(HOST) ada unset run_n0_0");
    assertThat(report.getNotesList())
        .containsExactly(
            "The secret 'db/pin' does not exist: put it at %s, in turboprop.process.secretsDir."
                .formatted(group.resolve("pin")),
            "A process cannot honour these parts of the task's pod: the PodTemplate named"
                + " 'large', volumeMounts, the variable FROM (fieldRef), the variables of the"
                + " ConfigMap 'tuning'.");
    assertThat(report.getReason()).contains(report.getNotesList());
    assertThat(report.getError().getMessage()).contains(report.getNotesList());
  }

  @Test
  void codeThatIsInAnImageIsRefusedUnlessASettingNamesAnInterpreter() throws IOException {
    Path bin = Files.createDirectories(root.resolve("other/bin"));
    for (String name : List.of("python", "pyflyte-execute")) {
      Path program = Files.writeString(bin.resolve(name), "#!/bin/sh\necho the other one\n");
      assertThat(program.toFile().setExecutable(true)).isTrue();
    }
    LaunchAttempt.Builder launch = script("");
    var container = launch.getTemplateBuilder().getContainerBuilder();
    container.setImage("example.org:5000/team/app:v2").clearCommand().addArgs("pyflyte-execute");
    assertThatThrownBy(() -> rig.reserve(attempt("n0", launch)))
        .hasMessageContainingAll("team/app:v2", "--copy none", "turboprop.process.images");

    String images = "images: {'example.org:5000/team/app': '%s'}".formatted(bin.resolve("python"));
    try (var mapped = new Rig(root, "warmStarts: false", images)) {
      AttemptReport report = mapped.start(attempt("n0", launch)).end();
      assertThat(logOf(report)).isEqualTo("the other one");
      assertThat(report.getReason()).isEmpty();
    }
  }

  @Test
  void aTaskThatPrintsWithoutEndFillsNeitherTheDiskNorTheStore() throws IOException {
    String wait = "while [ ! -e %s ]; do sleep 0.05; done".formatted(gate);
    Attempt attempt =
        attempt(
            "n0",
            script("yes | head -c 100000000; echo $$ > %s; %s; echo end".formatted(pids, wait)));
    var task = rig.start(attempt);
    assertThat(read(pids)).isNotEmpty();
    assertThat(bytesUnder(root.resolve("tasks/attempts"))).isLessThan(28L << 20);
    Files.createFile(gate);

    assertThat(logOf(task.end())).endsWith("y\nend").hasSizeGreaterThan(8 << 20);
    assertThat(bytesUnder(root.resolve("store"))).isLessThan(17L << 20);
    eventually(() -> bytesUnder(root.resolve("tasks/attempts")) < 1000);
  }

  @Test
  void eachGpuGoesToOneTaskAndStaysItsAcrossARestart() throws IOException {
    var devices = Map.of("CUDA_VISIBLE_DEVICES", "2,GPU-7a");
    String wait = "echo $CUDA_VISIBLE_DEVICES > %s; while [ ! -e %s ]; do sleep 0.05; done";
    Attempt first = attempt("n0", withGpus(1, wait.formatted(pids, gate)));
    Placement placement;
    try (var before = new Rig(root, devices, "warmStarts: false")) {
      placement = before.start(first).placement;
      assertThat(read(pids)).isEqualTo("2");
    }
    String show = "echo \"[$CUDA_VISIBLE_DEVICES]\"";
    try (var after = new Rig(root, devices, "warmStarts: false")) {
      var adopted = after.find(first, placement);
      assertThat(logOf(after.start(attempt("n1", withGpus(1, show))).end())).isEqualTo("[GPU-7a]");
      assertThat(logOf(after.start(attempt("n2", script(show))).end())).isEqualTo("[]");
      Files.createFile(gate);
      adopted.end();
      AttemptReport greedy = after.start(attempt("n3", withGpus(8, show))).end();
      assertThat(logOf(greedy)).isEqualTo("[2,GPU-7a]");
      assertThat(greedy.getReason()).contains("requests 8 GPUs and runs with 2");
    }
  }

  @Test
  void aPodOfTwoContainersIsRefusedBeforeItQueues() throws IOException {
    Attempt attempt = attempt("n0", pod("{\"name\": \"main\"}, {}"));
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
    secrets.addSecrets(
        secret("user").setGroupVersion("v1").setMountRequirement(Secret.MountType.ENV_VAR));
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
  void theModulesOfAnotherReleaseAreLeftAlone() throws IOException {
    Path folder = root.resolve("shared");
    Path older = Files.createDirectories(folder.resolve("bin")).resolve("turboprop_supervisor.py");
    Files.writeString(older, "older");

    Path modules = WorkDir.open(folder).modules();

    assertThat(older).hasContent("older");
    assertThat(modules.resolve("turboprop_supervisor.py")).isNotEmptyFile();
    assertThat(WorkDir.open(folder).modules()).isEqualTo(modules);
  }

  @Test
  void everyPythonFileIsInstalled() throws IOException {
    Path source = Path.of("src/main/python");
    try (Stream<Path> files = Files.walk(source)) {
      assertThat(files.filter(Files::isRegularFile).map(file -> source.relativize(file).toString()))
          .filteredOn(name -> !name.contains("__pycache__"))
          .containsExactlyInAnyOrderElementsOf(WorkDir.PYTHON_FILES);
    }
  }

  private AttemptReport run(LaunchAttempt.Builder launch) {
    return rig.start(attempt("n0", launch)).end();
  }

  private static LaunchAttempt.Builder pod(String containers) throws IOException {
    LaunchAttempt.Builder launch = script("");
    launch.getTemplateBuilder().putConfig("primary_container_name", "main");
    var spec = launch.getTemplateBuilder().getK8SPodBuilder().getPodSpecBuilder();
    JsonFormat.parser().merge("{\"containers\": [" + containers + "]}", spec);
    return launch;
  }

  private static LaunchAttempt.Builder withGpus(int count, String text) {
    LaunchAttempt.Builder launch = script(text);
    launch
        .getOverridesBuilder()
        .getResourcesBuilder()
        .addLimitsBuilder()
        .setName(ResourceName.GPU)
        .setValue(String.valueOf(count));
    return launch;
  }

  private static long bytesUnder(Path folder) {
    File[] entries = folder.toFile().listFiles();
    return entries == null
        ? folder.toFile().length()
        : Stream.of(entries).mapToLong(entry -> bytesUnder(entry.toPath())).sum();
  }

  private static String logOf(AttemptReport report) {
    return read(Path.of(URI.create(report.getLogs(0).getUri())));
  }

  private static Secret.Builder secret(String key) {
    return Secret.newBuilder().setGroup("db").setKey(key);
  }
}
