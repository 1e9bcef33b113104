package turboprop.gateway.runners.process.files;

import static java.nio.file.StandardOpenOption.APPEND;
import static java.nio.file.StandardOpenOption.CREATE;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.protobuf.ByteString;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Random;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import turboprop.gateway.core.task.Attempt;
import turboprop.gateway.core.task.Samples;
import turboprop.gateway.core.task.TaskFiles;
import turboprop.runtime.blob.LogPage;
import turboprop.runtime.blob.folder.FolderBlobStore;

@Timeout(60)
class LogShipperTest {
  private final Attempt attempt = Samples.attempt("n0", Samples.launch());
  private final Random random = new Random(8);
  private final Path file;
  private final FolderBlobStore store;
  private final String folder;

  LogShipperTest(@TempDir Path root) {
    file = root.resolve("log");
    store = new FolderBlobStore(root.resolve("store"));
    folder = new TaskFiles(store).layout(attempt).folder();
  }

  @AfterEach
  void close() {
    store.close();
  }

  @Test
  void anEmptyLogWritesNothing() throws IOException {
    shipper().finish();
    Files.writeString(file, "\n");
    shipper().finish();
    assertThat(Path.of(store.root())).isEmptyDirectory();
  }

  @Test
  void theStoreHoldsTheEndOfTheLogHoweverItGrowsAndWhoeverShipsIt() throws IOException {
    LogShipper shipper = shipper();
    int page = LogPage.BYTES;
    for (int bytes : new int[] {1, page - 1, page, 3 * page + 7, 70 * page, 5, 9 * page}) {
      print(bytes);
      shipper.finish();
      assertThat(stored().equals(endOfFile())).as("after %d more bytes", bytes).isTrue();
    }
    print(page + 1);
    shipper().finish();
    assertThat(stored().equals(endOfFile())).as("after a restart").isTrue();
    assertThat(Path.of(folder, "_log").toFile().list()).hasSize(LogPage.KEPT + 2);
  }

  @Test
  void theLogGoesOnThroughSegmentsOfWhichEarlierOnesAreGone() throws IOException {
    LogShipper shipper = shipper();
    Files.writeString(file, "the first");
    shipper.finish();
    long start = 100L * LogPage.BYTES + 3;
    byte[] full = new byte[70 * LogPage.BYTES];
    random.nextBytes(full);
    Files.write(file.resolveSibling("log." + start), full);
    Files.writeString(file.resolveSibling("log." + (start + full.length)), "the last");
    shipper.finish();

    ByteString end = ByteString.copyFrom(full).concat(ByteString.copyFromUtf8("the last"));
    ByteString kept = end.substring((int) (LogPage.firstKept(start + end.size()) - start));
    assertThat(stored().equals(kept)).isTrue();
    assertThat(store.read(LogPage.textUri(folder)).await().indefinitely().equals(kept)).isTrue();
  }

  @Test
  void aRoundThatFailedIsRepeated() throws IOException {
    Path obstacle = Files.createDirectories(Path.of(LogPage.lastUri(folder)));
    LogShipper shipper = shipper();
    print(LogPage.BYTES + 10);
    shipper.finish();

    Files.delete(obstacle);
    shipper.finish();
    assertThat(stored().equals(endOfFile())).isTrue();
  }

  private LogShipper shipper() {
    return new LogShipper(new TaskFiles(store), attempt, new LocalLog(file), Runnable::run);
  }

  private void print(int count) throws IOException {
    byte[] bytes = new byte[count];
    random.nextBytes(bytes);
    Files.write(file, bytes, CREATE, APPEND);
  }

  private ByteString endOfFile() throws IOException {
    ByteString all = ByteString.copyFrom(Files.readAllBytes(file));
    return all.substring((int) LogPage.firstKept(all.size()));
  }

  private ByteString stored() {
    LogPage last = page(LogPage.lastUri(folder));
    ByteString text = ByteString.EMPTY;
    for (long at = LogPage.firstKept(last.end()); at < last.start(); at += LogPage.BYTES) {
      LogPage full = page(LogPage.fullUri(folder, at));
      assertThat(full.start()).isEqualTo(at);
      text = text.concat(full.bytes());
    }
    return text.concat(last.bytes());
  }

  private LogPage page(String uri) {
    return LogPage.decode(store.read(uri).await().indefinitely()).orElseThrow();
  }
}
