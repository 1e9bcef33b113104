package turboprop.gateway.runners.process;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.vertx.core.json.JsonObject;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.api.io.TempDir;
import turboprop.gateway.core.task.Samples;
import turboprop.gateway.runners.process.files.LocalFolders;
import turboprop.v1.LaunchAttempt;

/** The fork server against real flytekit, with the tasks of {@code probes.py}. */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
class WarmStartTest {
  private static final String STARTS_THREAD =
      "import threading; threading.Thread(target=threading.Event().wait, name='ticker', daemon=True).start()";

  private final Path root;
  private final Rig rig;
  private final Path code;
  private final AtomicInteger serial = new AtomicInteger();

  WarmStartTest(@TempDir(factory = SharedFolder.class) Path root) throws Exception {
    this.root = root;
    Files.createDirectories(root.resolve("packages"));
    rig = new Rig(root, "warmStarts: true");
    code = archive(Map.of());
  }

  @AfterAll
  void close() {
    rig.close();
  }

  @Test
  void aWarmTaskSeesWhatAColdOneSees() {
    awaitWarm();
    assertThat(run(task(code, "pollute"))).isEqualTo("done");
    var warm = new JsonObject(run(task(code, "surroundings")));
    JsonObject cold;
    try (var plain = new Rig(root, "warmStarts: false")) {
      cold = new JsonObject(start(plain, task(code, "surroundings")).output());
    }
    assertThat(warm.remove("warm")).isEqualTo(true);
    assertThat(cold.remove("warm")).isEqualTo(false);
    assertThat(warm.encodePrettily()).isEqualTo(cold.encodePrettily());
  }

  @Test
  void noTwoTasksDrawTheSameRandomNumbers() {
    awaitWarm();
    String draws = run(task(code, "draws")) + " " + run(task(code, "draws"));
    assertThat(draws.split(" ")).hasSize(8).doesNotHaveDuplicates();
  }

  @Test
  void aTaskEndsAsPythonWouldEndIt() {
    awaitWarm();
    Path notes = root.resolve("notes");
    assertThat(run(with("NOTES", notes.toString(), task(code, "unfinished")))).isEqualTo("warm");
    assertThat(Rig.read(notes).lines()).containsExactly("thread", "atexit", "left open");
    assertThat(start(rig, task(code, "exits")).end().getError().getMessage())
        .contains("exit code 7", "goodbye");
  }

  @Test
  void eachTaskRunsItsOwnCode() throws Exception {
    awaitWarm();
    for (String version : List.of("one", "two")) {
      Path changed = archive(Map.of("helper.py", "VERSION = '" + version + "'"));
      assertThat(run(task(changed, "helper_version"))).isEqualTo(version);
    }
  }

  @Test
  void whatOnlyAFreshInterpreterWouldHonourGetsOne() throws Exception {
    awaitWarm();
    assertThat(run(with("MY_SETTING", "1", task(code, "start")))).isEqualTo("warm");
    assertCold(with("_F_TE_MAX_COROS", "3", task(code, "start")), "it sets _F_TE_MAX_COROS");
    assertCold(task(archive(Map.of("flytekit.config", "")), "start"), "has flytekit.config");
  }

  @Test
  void aModuleOfTheTaskReplacesALoadedOneOfTheSameName() throws Exception {
    awaitWarm();
    Path shadowing = archive(Map.of("statsd.py", "import os; print('shadowed'); os._exit(5)"));
    assertThat(start(rig, task(shadowing, "start")).end().getError().getMessage())
        .contains("shadowed");
    assertThat(run(task(archive(Map.of("statsd", "not a module")), "start"))).isEqualTo("warm");
  }

  @Test
  void aChangeOfPackagesBringsANewServer() throws IOException {
    awaitWarm();
    String before = run(task(code, "server"));
    Files.createFile(root.resolve("packages/installed.py"));
    assertThat(run(task(code, "start"))).isEqualTo("warm");
    assertThat(run(task(code, "server"))).isNotEqualTo(before);
  }

  @Test
  void aPluginThatStartsAThreadIsImportedByEachTaskAndCostsNoWarmStart() throws IOException {
    awaitWarm();
    Path plugin = root.resolve("packages/ticker-1.dist-info");
    Files.createDirectories(plugin);
    Files.writeString(plugin.resolve("METADATA"), "Name: ticker\nVersion: 1\n");
    Files.writeString(plugin.resolve("entry_points.txt"), "[flytekit.plugins]\nticker = ticker\n");
    Files.writeString(root.resolve("packages/ticker.py"), STARTS_THREAD);
    var task = start(rig, task(code, "threads"));
    String reason = task.end().getReason();
    LocalFolders.delete(plugin);
    assertThat(reason).contains("'ticker' starts a thread");
    assertThat(task.output()).contains("warm", "ticker");

    var later = start(rig, task(code, "threads"));
    assertThat(later.output()).contains("warm").doesNotContain("ticker");
    assertThat(later.end().getReason()).isEmpty();
  }

  @Test
  void aPluginThatLoadsNumpyAndArrowIsPreloadedAndSharesNoRandomState() throws IOException {
    awaitWarm();
    Path plugin = root.resolve("packages/frames-1.dist-info");
    Files.createDirectories(plugin);
    Files.writeString(plugin.resolve("METADATA"), "Name: frames\nVersion: 1\n");
    Files.writeString(plugin.resolve("entry_points.txt"), "[flytekit.plugins]\nframes = pandas\n");
    try {
      var first = start(rig, task(code, "numbers"));
      assertThat(first.output()).startsWith("warm").isNotEqualTo(run(task(code, "numbers")));
      assertThat(first.end().getReason()).isEmpty();
      assertCold(with("OMP_NUM_THREADS", "1", task(code, "start")), "OMP_NUM_THREADS");
    } finally {
      LocalFolders.delete(plugin);
    }
  }

  @Test
  void warmStartsThatWereLostComeBackWithTheirCause() throws IOException {
    awaitWarm();
    Path cause = Files.writeString(root.resolve("packages/sitecustomize.py"), STARTS_THREAD);
    assertCold(task(code, "start"), "started a thread, which a fork would lack: ticker");
    Files.delete(cause);
    assertThat(run(task(code, "start"))).isEqualTo("warm");
  }

  @Test
  void aServerThatDiesFailsNoTaskAndIsReplaced() {
    awaitWarm();
    String before = run(task(code, "server"));
    ProcessHandle.current()
        .children()
        .filter(child -> child.pid() == Long.parseLong(before.strip()))
        .forEach(ProcessHandle::destroyForcibly);
    awaitWarm();
    assertThat(run(task(code, "server"))).isNotEqualTo(before);
  }

  private void assertCold(LaunchAttempt.Builder launch, String cause) {
    var task = start(rig, launch);
    assertThat(task.output()).isEqualTo("cold");
    assertThat(task.end().getReason()).contains("no warm start", cause);
  }

  private void awaitWarm() {
    Rig.eventually(() -> run(task(code, "start")).equals("warm"));
  }

  private String run(LaunchAttempt.Builder launch) {
    return start(rig, launch).output();
  }

  private Rig.Watched start(Rig on, LaunchAttempt.Builder launch) {
    return on.start(Samples.attempt("n" + serial.incrementAndGet(), launch));
  }

  private static LaunchAttempt.Builder with(String name, String value, LaunchAttempt.Builder task) {
    task.getSettingsBuilder().addEnvsBuilder().setKey(name).setValue(value);
    return task;
  }

  private static LaunchAttempt.Builder task(Path archive, String name) {
    String line =
        """
        pyflyte-fast-execute --additional-distribution %s --dest-dir /root --
        pyflyte-execute --inputs {{.input}} --output-prefix {{.outputPrefix}}
        --raw-output-data-prefix {{.rawOutputDataPrefix}}
        --checkpoint-path {{.checkpointOutputPrefix}} --prev-checkpoint {{.prevCheckpointPrefix}}
        --resolver flytekit.core.python_auto_container.default_task_resolver --
        task-module probes task-name %s"""
            .formatted(archive, name);
    LaunchAttempt.Builder launch = Samples.launch();
    launch.getTemplateBuilder().getContainerBuilder().addAllArgs(List.of(line.split("\\s")));
    return launch;
  }

  private Path archive(Map<String, String> extraFiles) throws Exception {
    Path folder = Files.createTempDirectory(root, "code");
    try (InputStream probes = Objects.requireNonNull(getClass().getResourceAsStream("probes.py"))) {
      Files.writeString(folder.resolve("probes.py"), new String(probes.readAllBytes(), UTF_8));
    }
    List<String> tar = new ArrayList<>(List.of("tar", "-czf", "code.tar.gz", "probes.py"));
    for (Map.Entry<String, String> file : extraFiles.entrySet()) {
      Files.writeString(folder.resolve(file.getKey()), file.getValue());
      tar.add(file.getKey());
    }
    assertThat(new ProcessBuilder(tar).directory(folder.toFile()).start().waitFor()).isZero();
    // As an upload is.
    assertThat(folder.resolve("code.tar.gz").toFile().setReadOnly()).isTrue();
    return folder.resolve("code.tar.gz");
  }
}
