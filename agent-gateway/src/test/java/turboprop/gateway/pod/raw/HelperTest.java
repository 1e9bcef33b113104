package turboprop.gateway.pod.raw;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static turboprop.gateway.runners.pod.Manifests.merge;

import flyteidl.core.Blob;
import flyteidl.core.ContainerError;
import flyteidl.core.ErrorDocument;
import flyteidl.core.Literal;
import flyteidl.core.LiteralMap;
import flyteidl.core.Scalar;
import flyteidl.core.TaskTemplate;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.PrintStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import turboprop.runtime.blob.PodTransfer;
import turboprop.runtime.blob.provider.StoreProviders;
import turboprop.workflow.types.Literals;

class HelperTest {
  @TempDir Path root;
  private final ByteArrayOutputStream log = new ByteArrayOutputStream();

  private Path put(String name, String text) throws IOException {
    Files.createDirectories(root.resolve(name).getParent());
    return Files.writeString(root.resolve(name), text);
  }

  private int run(String... arguments) {
    return new Helper(StoreProviders.podTransfers(Map.of()), new PrintStream(log, true, UTF_8))
        .run(List.of(arguments));
  }

  private int download(String literals) throws IOException {
    LiteralMap inputs =
        merge(
                "literals: {" + literals.replace("ROOT", root.toString()) + "}",
                LiteralMap.newBuilder())
            .build();
    Files.write(root.resolve("inputs.pb"), inputs.toByteArray());
    return run("download", root + "/in", root + "/meta", root + "/inputs.pb", "JSON");
  }

  private int upload(String type) throws IOException {
    String task = "interface: {outputs: {variables: {x: {type: " + type + "}}}}";
    Files.write(
        root.resolve("task.pb"), merge(task, TaskTemplate.newBuilder()).build().toByteArray());
    Files.createDirectories(root.resolve("out"));
    return run("upload", root + "/out", root + "/meta", root + "/task.pb", root + "/raw");
  }

  private Literal output() throws IOException {
    return LiteralMap.parseFrom(Files.readAllBytes(root.resolve("meta/outputs.pb")))
        .getLiteralsOrThrow("x");
  }

  private ContainerError error() throws IOException {
    assertThat(root.resolve("meta/outputs.pb")).doesNotExist();
    return ErrorDocument.parseFrom(Files.readAllBytes(root.resolve("meta/error.pb"))).getError();
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
      # value | file | its text | in inputs.json
      scalar: {primitive: {integer: 7}} | x | 7 | 7
      scalar: {primitive: {stringValue: naïve}} | x | naïve | "naïve"
      scalar: {primitive: {duration: 3723s}} | x | 1h2m3s | "1h2m3s"
      scalar: {noneType: {}} | x | null | null
      scalar: {generic: {a: [1]}} | x | {"a":[1]} | {"a":[1]}
      scalar: {binary: {value: aGk=}} | x | hi | "aGk="
      scalar: {union: {value: {scalar: {primitive: {boolean: true}}}}} | x | true | true
      collection: {literals: [{scalar: {noneType: {}}}, {scalar: {primitive: {floatValue: 1.5}}}]} | x/1 | 1.5 | [null,1.5]
      map: {literals: {k: {scalar: {blob: {uri: ROOT/data/a/b}}}}} | x/k | deep | {"k":"ROOT/in/x/k"}
      scalar: {blob: {uri: ROOT/data/, metadata: {type: {dimensionality: MULTIPART}}}} | x/a/b | deep | "ROOT/in/x"
      offloadedMetadata: {uri: ROOT/large.pb} | x | large | "large"
      """)
  void laysOutInput(String value, String file, String text, String json) throws IOException {
    put("data/a/b", "deep");
    Files.write(root.resolve("large.pb"), Literals.of("large").toByteArray());
    assertThat(download("x: {" + value + "}")).isZero();
    assertThat(root.resolve("in/" + file)).usingCharset(UTF_8).hasContent(text);
    assertThat(root.resolve("in/inputs.json"))
        .usingCharset(UTF_8)
        .hasContent("{\"x\":" + json.replace("ROOT", root.toString()) + "}");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
      scalar: {blob: {uri: ROOT/missing}} | missing does not exist
      scalar: {blob: {uri: 'ftp://host.invalid/x'}} | ftp://host.invalid/x
      map: {literals: {../escape: {scalar: {noneType: {}}}}} | '../escape' cannot be a file's name
      """)
  void aFailedDownloadStopsThePodAndSaysWhy(String value, String cause) throws IOException {
    assertThat(download("x: {" + value + "}")).isOne();
    assertThat(error().getMessage()).contains("input 'x'", cause);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
      INTEGER | -7 | primitive: {integer: -7}
      FLOAT | 1e3 | primitive: {floatValue: 1000}
      BOOLEAN | True | primitive: {boolean: true}
      STRING | two words | primitive: {stringValue: two words}
      DATETIME | 2030-01-01 01:00:00+01:00 | primitive: {datetime: '2030-01-01T00:00:00Z'}
      DURATION | -1m30s | primitive: {duration: -90s}
      STRUCT | {"a": [1, null]} | generic: {a: [1, null]}
      """)
  void readsSimpleOutput(String type, String text, String value) throws IOException {
    put("out/x.txt", " " + text + "\n");
    assertThat(upload("{simple: " + type + "}")).isZero();
    assertThat(output().getScalar()).isEqualTo(merge(value, Scalar.newBuilder()).build());
  }

  @Test
  void aFolderKeepsItsShapeAndItsFormat() throws IOException {
    put("out/x/a/same", "one");
    put("out/x/b/same", "two");
    assertThat(upload("{blob: {format: csv, dimensionality: MULTIPART}}")).isZero();
    Blob blob = output().getScalar().getBlob();
    assertThat(blob.getMetadata().getType().getFormat()).isEqualTo("csv");
    assertThat(Path.of(blob.getUri(), "a/same")).hasContent("one");
    assertThat(Path.of(blob.getUri(), "b/same")).hasContent("two");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
      x _ERROR | {simple: STRING} | some text
      y | {simple: STRING} | there is no such file
      x.a x.b | {simple: STRING} | any of [x.a, x.b]
      x | {simple: INTEGER} | 'some text' is not a valid integer
      x/y | {blob: {}} | is not a file
      x | {collectionType: {simple: STRING}} | only simple values, files and folders
      """)
  void aBadOutputIsARecoverableFailureWithItsText(String files, String type, String cause)
      throws IOException {
    for (String file : files.split(" ")) {
      put("out/" + file, "some text");
    }
    assertThat(upload(type)).isOne();
    assertThat(error().getMessage()).contains(cause);
    assertThat(error().getKind()).isEqualTo(ContainerError.Kind.RECOVERABLE);
  }

  @Test
  void wrongArgumentsGetTheUsage() {
    assertThat(run("upload")).isEqualTo(2);
    assertThat(log.toString(UTF_8)).startsWith("Usage:");
  }

  @Test
  void givesUpAfterItsTimeout() {
    var never = new CompletableFuture<PodTransfer>();
    var helper = new Helper(uri -> never.join(), new PrintStream(log, true, UTF_8));

    assertThat(helper.runWithin(Duration.ofMillis(1), List.of("upload", "a", "b", "c", "d")))
        .isEqualTo(1);
    assertThat(log.toString(UTF_8)).contains("co-pilot.timeout");
    never.cancel(false);
  }
}
