package turboprop.gateway.runners.pod.log;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.fabric8.kubernetes.api.model.Pod;
import io.smallrye.mutiny.Uni;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.Random;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import turboprop.gateway.core.runner.RunnerLoop;
import turboprop.gateway.core.task.Attempt;
import turboprop.gateway.core.task.TaskFiles;
import turboprop.gateway.runners.pod.Manifests;
import turboprop.gateway.runners.pod.log.TimestampedLines.Position;
import turboprop.runtime.blob.LogPage;
import turboprop.runtime.blob.folder.FolderBlobStore;

@Timeout(60)
class PodLogTest {
  private static final Instant START = Instant.parse("2030-01-01T00:00:00Z");
  private static final Pod RUNNING =
      Manifests.parse(
          "{metadata: {}, spec: {containers: [{name: main}]}, status: {containerStatuses: [{name: main, state: {running: {}}}]}}",
          Pod.class);

  private record Line(Instant time, String text) {}

  private final Attempt attempt = Manifests.attempt("{}");
  private final RunnerLoop loop = new RunnerLoop("pod-logs");
  private final List<Line> lines = new ArrayList<>();
  private final KubeletLogs kubelet =
      (request, sink) -> sink.apply(answer(request.since())).emitOn(loop);
  private final FolderBlobStore store;
  private final TaskFiles files;

  PodLogTest(@TempDir Path root) {
    store = new FolderBlobStore(root);
    files = new TaskFiles(store);
  }

  @AfterEach
  void close() {
    loop.close();
    store.close();
  }

  @Test
  void answersThatBreakAnywhereAddUpToTheLog() {
    var random = new Random(18);
    Instant time = START;
    for (int i = 0; i < 400; i++) {
      time = time.plusMillis(300L * random.nextInt(2));
      lines.add(new Line(time, "line " + i + " x".repeat(random.nextInt(9)) + "\n"));
    }
    var parser = new TimestampedLines(Position.START);
    var text = new StringBuilder();
    while (text.length() < printed().length()) {
      parser = random.nextBoolean() ? parser : new TimestampedLines(parser.position());
      byte[] answer = answer(parser.restart());
      int end = Math.min(answer.length, random.nextInt(1500));
      int cut = random.nextInt(end + 1);
      text.append(parser.take(Arrays.copyOf(answer, cut)).toStringUtf8());
      text.append(parser.take(Arrays.copyOfRange(answer, cut, end)).toStringUtf8());
    }
    assertThat(text.toString()).isEqualTo(printed());
  }

  @Test
  void linesOutOfOrderAreKeptAndTheKubeletsErrorsAreNot() {
    String answer =
        "2030-01-01T02:00:02+02:00 out\n2030-01-01T00:00:01Z err\nunable to retrieve container logs\n";
    var parser = new TimestampedLines(Position.START);
    assertThat(parser.take(answer.getBytes(UTF_8)).toStringUtf8()).isEqualTo("out\nerr\n");
    assertThat(parser.restart()).contains(START.plusSeconds(2));
  }

  @Test
  void anAdopterGoesOnWhereTheStoredLogEnds() {
    print(3000);
    finish(log(kubelet), Optional.empty());
    print(3000);
    finish(adopted(kubelet), Optional.empty());
    assertThat(stored()).isEqualTo(printed());
  }

  @Test
  void anAdopterFindsItsPlaceInALogWhoseStartHasBeenRotatedAway() {
    print(10);
    var bookmark =
        new LogBookmark(
            printed().length(), new Position(lines.get(9).time(), lines.get(9).text().length()));
    files
        .storeLogPart(LogBookmark.uri(files.layout(attempt).folder()), bookmark.encode())
        .await()
        .indefinitely();
    print(5);
    finish(log(kubelet), Optional.empty());
    print(5);
    String all = printed();
    lines.subList(0, 8).clear();

    finish(adopted(kubelet), Optional.empty());
    assertThat(stored()).isEqualTo(all);
  }

  @Test
  void theLogOfALostPodIsKeptAndSaysThatItsEndIsMissing() {
    print(3);
    finish(log(kubelet), Optional.empty());
    KubeletLogs away = (request, sink) -> Uni.createFrom().failure(new IOException("no route"));
    finish(adopted(away), Optional.of("Node n was deleted."));
    assertThat(stored())
        .isEqualTo(printed() + "\n[The rest of this log is missing. Node n was deleted.]\n");
  }

  @Test
  void aLogThatCannotBeReadSaysWhy() {
    KubeletLogs away = (request, sink) -> Uni.createFrom().failure(new IOException("no route"));
    finish(log(away), Optional.empty());
    assertThat(stored()).contains("missing. no route");
  }

  private PodLog log(KubeletLogs source) {
    return new PodLog(source, files, attempt, loop);
  }

  private PodLog adopted(KubeletLogs source) {
    PodLog log = log(source);
    log.adopt();
    return log;
  }

  private static void finish(PodLog log, Optional<String> givenUp) {
    log.observe(RUNNING);
    log.finish(givenUp).await().indefinitely();
  }

  private void print(int count) {
    for (int i = 0; i < count; i++) {
      lines.add(new Line(START.plusMillis(400L * lines.size()), "%099d\n".formatted(lines.size())));
    }
  }

  private String printed() {
    return String.join("", lines.stream().map(Line::text).toList());
  }

  private byte[] answer(Optional<Instant> since) {
    var answer = new StringBuilder();
    lines.stream()
        .filter(line -> !line.time().isBefore(since.orElse(START)))
        .forEach(line -> answer.append(line.time()).append(' ').append(line.text()));
    return answer.toString().getBytes(UTF_8);
  }

  private String stored() {
    String folder = files.layout(attempt).folder();
    LogPage last = page(LogPage.lastUri(folder));
    var text = new StringBuilder();
    for (long at = 0; at < last.start(); at += LogPage.BYTES) {
      text.append(page(LogPage.fullUri(folder, at)).bytes().toStringUtf8());
    }
    return text + last.bytes().toStringUtf8();
  }

  private LogPage page(String uri) {
    return LogPage.decode(store.read(uri).await().indefinitely()).orElseThrow();
  }
}
