package turboprop.gateway.core.task;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static turboprop.gateway.core.task.Samples.attempt;
import static turboprop.gateway.core.task.Samples.launch;
import static turboprop.gateway.core.task.Samples.primitive;
import static turboprop.gateway.core.task.Samples.text;
import static turboprop.gateway.core.task.Samples.values;

import com.google.protobuf.ByteString;
import com.google.protobuf.Struct;
import com.google.protobuf.Value;
import flyteidl.core.ContainerError;
import flyteidl.core.ErrorDocument;
import flyteidl.core.ExecutionError.ErrorKind;
import flyteidl.core.Literal;
import flyteidl.core.LiteralCollection;
import flyteidl.core.LiteralMap;
import flyteidl.core.Primitive;
import flyteidl.core.Scalar;
import flyteidl.core.TaskExecution.Phase;
import flyteidl.core.Union;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import turboprop.runtime.blob.folder.FolderBlobStore;
import turboprop.v1.AttemptReport;
import turboprop.v1.BlobRef;
import turboprop.v1.Data;
import turboprop.v1.LaunchAttempt;

class TaskFilesTest {
  private final FolderBlobStore store;
  private final TaskFiles files;
  private final Attempt attempt = attempt("n0", launch());
  private final AttemptPaths layout;

  TaskFilesTest(@TempDir Path root) {
    store = new FolderBlobStore(root);
    files = new TaskFiles(store);
    layout = files.layout(attempt);
  }

  @AfterEach
  void closeStore() {
    store.close();
  }

  @Test
  void placeholdersAreFilledInAnySpellingAndUnknownOnesStay() {
    List<String> arguments =
        List.of(
            "{{ .OUTPUTPREFIX }}",
            "--key={{$perRetryUniqueKey}}!",
            "{{.prevCheckpointPrefix}}",
            "{{ .remote_package_path }}");
    assertThat(files.render(attempt, arguments).await().indefinitely())
        .containsExactly(
            layout.outputPrefix(), "--key=run_n0_0!", "\"\"", "{{ .remote_package_path }}");
    assertThat(Path.of(layout.inputs())).doesNotExist();
  }

  @Test
  void attemptsShareATemplateThatCameByReference() {
    String uri = layout.template();
    store.write(uri, attempt.template().toByteString()).await().indefinitely();
    var launch = launch().setTemplateBlob(BlobRef.newBuilder().setUri(uri)).build();
    var first = files.load(attempt.execution(), attempt.id(), launch).await().indefinitely();
    var second = files.load(attempt.execution(), attempt.id(), launch).await().indefinitely();
    assertThat(second.template()).isEqualTo(attempt.template()).isSameAs(first.template());
  }

  @Test
  void inputsBecomeText() {
    Literal one = primitive(Primitive.newBuilder().setFloatValue(1.0));
    assertThat(rendered(one)).isEqualTo("1");
    assertThat(rendered(text("$1 {{.input}}"))).isEqualTo("$1 {{.input}}");
    assertThat(rendered(scalar(Scalar.newBuilder().setUnion(Union.newBuilder().setValue(one)))))
        .isEqualTo("1");
    var list = LiteralCollection.newBuilder().addLiterals(one).addLiterals(text("b"));
    assertThat(rendered(Literal.newBuilder().setCollection(list).build())).isEqualTo("[1,b]");
    var time = com.google.protobuf.Duration.newBuilder().setSeconds(3723);
    assertThat(rendered(primitive(Primitive.newBuilder().setDuration(time)))).isEqualTo("1h2m3s");
    var struct =
        Struct.newBuilder().putFields("k", Value.newBuilder().setStringValue("\"").build());
    assertThat(rendered(scalar(Scalar.newBuilder().setGeneric(struct))))
        .isEqualTo("{\"k\":\"\\\"\"}");
  }

  @Test
  void aMissingInputFailsTheTaskByName() {
    assertThatThrownBy(
            () -> files.render(attempt, List.of("{{.inputs.nope}}")).await().indefinitely())
        .isInstanceOf(AttemptFailure.class)
        .hasMessageContaining("'nope'");
  }

  @Test
  void aMapElementGetsListsOfOne() throws IOException {
    LaunchAttempt.Builder launch = launch().addListedInputs("x");
    launch
        .getInputsBuilder()
        .setInline(values("x", text("a")).toBuilder().putLiterals("y", text("b")));
    String uri =
        files.render(attempt("n0", launch), List.of("{{.input}}")).await().indefinitely().get(0);
    LiteralMap written = LiteralMap.parseFrom(Files.readAllBytes(Path.of(uri)));
    assertThat(written.getLiteralsOrThrow("x").getCollection().getLiteralsList())
        .containsExactly(text("a"));
    assertThat(written.getLiteralsOrThrow("y")).isEqualTo(text("b"));
  }

  @Test
  void namesNeitherEscapeNorCollide() {
    List<String> nodes =
        List.of("", ".", "..", "../../x", "a/b", "a_b", "A_b", "a_b@1", "%2e[", "x".repeat(999));
    List<String> folders =
        nodes.stream().map(node -> files.layout(attempt(node, launch())).folder()).toList();
    assertThat(folders).allMatch(store::contains).noneMatch(uri -> uri.contains("%2e["));
    assertThat(folders.stream().map(uri -> uri.toLowerCase(Locale.ROOT))).doesNotHaveDuplicates();
    assertThat(folders).allMatch(uri -> Path.of(uri).getNameCount() == depthOf(layout.folder()));
  }

  @Test
  void aGraphBeatsAnErrorWhichBeatsOutputs() {
    assertThat(outcome().getError().getCode()).isEqualTo("OutputsNotFound");

    write(layout.outputs(), values("o0", text("a")).toByteString());
    assertThat(outcome()).isEqualTo(TaskReports.succeeded(inline(values("o0", text("a")))));

    var error =
        ContainerError.newBuilder()
            .setMessage("boom")
            .setKind(ContainerError.Kind.RECOVERABLE)
            .setOrigin(ErrorKind.SYSTEM);
    write(layout.error(), ErrorDocument.newBuilder().setError(error).build().toByteString());
    AttemptReport failed = outcome();
    assertThat(failed.getError().getMessage()).isEqualTo("boom");
    assertThat(failed.getError().getKind()).isEqualTo(ErrorKind.SYSTEM);
    assertThat(failed.getRecoverable()).isTrue();

    write(layout.futures(), ByteString.copyFromUtf8("graph"));
    assertThat(outcome().getFutures().getUri()).isEqualTo(layout.futures());
  }

  @Test
  void valuesNestDeeperThanProtobufsOwnLimit() {
    Literal deep = text("a");
    for (int level = 0; level < 100; level++) {
      deep =
          Literal.newBuilder()
              .setCollection(LiteralCollection.newBuilder().addLiterals(deep))
              .build();
    }
    write(layout.outputs(), values("o0", deep).toByteString());
    LaunchAttempt.Builder next = launch();
    next.getInputsBuilder().getBlobBuilder().setUri(layout.outputs());

    assertThat(outcome().getOutputs()).isEqualTo(inline(values("o0", deep)));
    assertThat(files.inputs(attempt("n1", next)).await().indefinitely())
        .isEqualTo(values("o0", deep));
  }

  @Test
  void damagedFilesFailTheAttempt() {
    write(layout.outputs(), ByteString.copyFromUtf8("not a message"));
    assertThat(outcome().getError().getCode()).isEqualTo("OutputsBadFormat");
    write(layout.error(), ByteString.EMPTY);
    assertThat(outcome().getError().getCode()).isEqualTo("ErrorFileBadFormat");
  }

  @Test
  void largeOutputsGoByReferenceUnread() {
    write(layout.outputs(), ByteString.copyFrom(new byte[1 << 20]));
    AttemptReport report = outcome();
    assertThat(report.getPhase()).isEqualTo(Phase.SUCCEEDED);
    assertThat(report.getOutputs().getBlob().getSize()).isEqualTo(1 << 20);
  }

  @Test
  void aFailureKeepsItsDeckAndCheckpoint() {
    write(layout.deck(), ByteString.copyFromUtf8("<html>"));
    write(layout.checkpoints() + "/state", ByteString.copyFromUtf8("3"));
    AttemptReport crash = TaskReports.retryableUserFailure("Crash", "");
    AttemptReport report = files.outcomeOfCrash(attempt, crash).await().indefinitely();
    assertThat(report.getError()).isEqualTo(crash.getError());
    assertThat(report.getDeckUri()).isEqualTo(layout.deck());
    assertThat(report.getCheckpointUri()).isEqualTo(layout.checkpoints());
  }

  private String rendered(Literal value) {
    Attempt given = attempt("n0", launch().setInputs(inline(values("x", value))));
    return files.render(given, List.of("{{.Inputs.x}}")).await().indefinitely().get(0);
  }

  private AttemptReport outcome() {
    return files.outcome(attempt).await().indefinitely();
  }

  private void write(String uri, ByteString content) {
    store.write(uri, content).await().indefinitely();
  }

  private static int depthOf(String uri) {
    return Path.of(uri).getNameCount();
  }

  private static Data inline(LiteralMap values) {
    return Data.newBuilder().setInline(values).build();
  }

  private static Literal scalar(Scalar.Builder value) {
    return Literal.newBuilder().setScalar(value).build();
  }
}
