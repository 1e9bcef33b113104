package turboprop.gateway.core.task;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.protobuf.ByteString;
import flyteidl.core.TaskExecution.Phase;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import turboprop.runtime.blob.LogPage;
import turboprop.runtime.blob.folder.FolderBlobStore;

/** Whatever a task leaves as its outputs, its error or a page of its log, the attempt ends. */
public final class TaskFilesFuzzer {
  private static final TaskFiles FILES =
      new TaskFiles(new FolderBlobStore(Path.of("store").toAbsolutePath()));
  private static final Attempt ATTEMPT = Samples.attempt("n0", Samples.launch());

  private TaskFilesFuzzer() {}

  public static void fuzzerTestOneInput(byte[] data) throws IOException {
    AttemptPaths layout = FILES.layout(ATTEMPT);
    Files.createDirectories(Path.of(layout.outputPrefix()));
    for (String file : List.of(layout.outputs(), layout.error())) {
      Files.write(Path.of(file), data);
      assertThat(FILES.outcome(ATTEMPT).await().indefinitely().getPhase())
          .isIn(Phase.SUCCEEDED, Phase.FAILED);
      Files.delete(Path.of(file));
    }
    ByteString stored = ByteString.copyFrom(data);
    LogPage.decode(stored).ifPresent(page -> assertThat(page.encode().equals(stored)).isTrue());
  }
}
