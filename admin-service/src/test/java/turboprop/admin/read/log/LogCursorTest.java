package turboprop.admin.read.log;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.tuple;

import com.google.protobuf.ByteString;
import com.google.protobuf.Timestamp;
import flyteidl.core.TaskExecution.Phase;
import flyteidl.core.TaskLog;
import io.smallrye.mutiny.Uni;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import turboprop.admin.base.error.FailedPrecondition;
import turboprop.runtime.blob.LogPage;
import turboprop.runtime.blob.folder.FolderBlobStore;
import turboprop.runtime.machine.ExecutionFolders;
import turboprop.v1.AttemptReport;
import turboprop.v1.LogChunk;
import turboprop.v1.ReadLogRequest;

@Timeout(60)
class LogCursorTest {
  private final FolderBlobStore store;
  private final String folder;
  private final AttemptReport.Builder report =
      AttemptReport.newBuilder()
          .setPlugin("container")
          .setPhase(Phase.RUNNING)
          .setStartedAt(Timestamp.newBuilder().setSeconds(1))
          .addLogs(TaskLog.newBuilder().setName("Log").setUri("file:///log"));
  private volatile boolean ended = true;

  LogCursorTest(@TempDir Path root) {
    store = new FolderBlobStore(root);
    folder = store.root() + "/attempt";
  }

  @AfterEach
  void close() {
    store.close();
  }

  @Test
  void aCharacterThatSpansTwoPagesArrivesWhole() {
    String text = "x".repeat(LogPage.BYTES - 2) + "🚀 up";
    ByteString bytes = ByteString.copyFromUtf8(text);
    put(new LogPage(0, bytes.substring(0, LogPage.BYTES)));
    put(new LogPage(LogPage.BYTES, bytes.substring(LogPage.BYTES)));

    assertThat(text(0)).isEqualTo(text);
    assertThat(read(0))
        .extracting(LogChunk::getOffset, LogChunk::getEnd)
        .containsExactly(
            tuple(0L, LogPage.BYTES - 2L), tuple(LogPage.BYTES - 2L, (long) bytes.size()));
  }

  @Test
  void anOffsetCountsFromEitherEndAndSkipsTheRestOfACharacter() {
    put(new LogPage(0, ByteString.copyFromUtf8("a€b")));
    assertThat(text(1)).isEqualTo("€b");
    assertThat(text(-2)).isEqualTo("b");
    assertThat(text(Long.MIN_VALUE)).isEqualTo("a€b");
    assertThat(read(Long.MAX_VALUE)).isEmpty();
  }

  @Test
  void anUnfinishedCharacterWaitsUntilTheAttemptHasEnded() {
    put(new LogPage(0, ByteString.copyFromUtf8("a€").substring(0, 3)));
    assertThat(text(0)).isEqualTo("a\uFFFD");
    ended = false;
    assertThat(text(0)).isEqualTo("a");
  }

  @Test
  void aFollowerGetsWhatIsStoredJustBeforeTheEnd() {
    ended = false;
    put(new LogPage(0, ByteString.copyFromUtf8("one")));
    LogCursor reading = reading(ReadLogRequest.newBuilder().setFollow(true));
    assertThat(reading.more().await().indefinitely()).isEmpty();
    assertThat(reading.more().await().indefinitely()).map(LogChunk::getText).hasValue("one");

    put(new LogPage(0, ByteString.copyFromUtf8("one two")));
    ended = true;
    assertThat(drain(reading)).extracting(LogChunk::getText).containsExactly(" two");
  }

  @Test
  void pagesThatAreReplacedOrMissingAreSkipped() {
    long start = 100L * LogPage.BYTES;
    ByteString full = ByteString.copyFromUtf8("x".repeat(LogPage.BYTES));
    put(new LogPage(start, ByteString.copyFromUtf8("end")));
    put(new LogPage(start - LogPage.BYTES, full));
    // The gateway has gone on: this takes the place of the oldest page.
    put(new LogPage(start, full));

    assertThat(read(0))
        .extracting(LogChunk::getOffset)
        .containsExactly(start - LogPage.BYTES, start);
  }

  @Test
  void whatATaskLeftInThePlaceOfAPageIsNotServed() {
    write(LogPage.lastUri(folder), ByteString.copyFromUtf8("not a page at all"));
    assertThat(read(0)).isEmpty();
    put(new LogPage(0, ByteString.copyFrom(new byte[LogPage.BYTES + 1])));
    assertThat(read(0)).isEmpty();
  }

  @Test
  void aPodHasItsLogOrElseItsEventsOrElseItsLinks() {
    report.setLogs(0, TaskLog.newBuilder().setName("Kibana").setUri("https://logs/pod"));
    assertThatThrownBy(() -> read(0))
        .isInstanceOf(FailedPrecondition.class)
        .hasMessageContainingAll("no log of its pod was stored", "Kibana: https://logs/pod");

    write(ExecutionFolders.podEvidence(folder), ByteString.copyFromUtf8("Pod p/x\nOOM"));
    assertThat(text(0)).isEqualTo("Pod p/x\nOOM");

    put(new LogPage(0, ByteString.copyFromUtf8("printed")));
    assertThat(text(0)).isEqualTo("printed");
  }

  @Test
  void aPodThatRunsHasPrintedNothingYet() {
    report.clearLogs().setPhase(flyteidl.core.TaskExecution.Phase.RUNNING);
    ended = false;
    assertThat(read(0)).isEmpty();
  }

  @Test
  void nothingIsReadForAnAgentWhateverItWritesOrLinksTo() {
    put(new LogPage(0, ByteString.copyFromUtf8("forged")));
    report.setPlugin("agent-service").addLogs(TaskLog.newBuilder().setUri(LogPage.lastUri(folder)));
    assertThatThrownBy(() -> read(0))
        .isInstanceOf(FailedPrecondition.class)
        .hasMessageContaining("agent-service");
  }

  private void put(LogPage page) {
    write(page.uri(folder), page.encode());
  }

  private void write(String uri, ByteString content) {
    store.writeUnflushed(uri, content).await().indefinitely();
  }

  private String text(long offset) {
    return read(offset).stream().map(LogChunk::getText).collect(joining());
  }

  private List<LogChunk> read(long offset) {
    return drain(reading(ReadLogRequest.newBuilder().setOffset(offset)));
  }

  private LogCursor reading(ReadLogRequest.Builder request) {
    return new LogCursor(
        store,
        () -> Uni.createFrom().item(new LogSource("it", folder, report.build(), ended)),
        request.build());
  }

  private static List<LogChunk> drain(LogCursor reading) {
    List<LogChunk> chunks = new ArrayList<>();
    while (!reading.isFinished()) {
      reading.more().await().indefinitely().ifPresent(chunks::add);
    }
    return chunks;
  }
}
