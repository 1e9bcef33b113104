package turboprop.sandbox.up;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.channels.FileChannel;
import java.nio.file.AccessDeniedException;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.function.Consumer;
import turboprop.sandbox.Refusal;

/** The sole use of a sandbox's folder. The system drops the claim when the process ends. */
final class DataFolder implements AutoCloseable {
  private static final String OTHER = "choose another with --data-dir";

  private final FileChannel lock;

  private DataFolder(FileChannel lock) {
    this.lock = lock;
  }

  /** Creates the folder if need be, which may mean waiting for room, and closes it to others. */
  static DataFolder claim(DiskState state, Shutdown shutdown, Consumer<String> say) {
    Path path = state.disk().folder();
    Path lockFile = path.resolve("lock");
    if (path.toString().contains(",")) {
      throw new Refusal("Kafka cannot use %s, which has a comma in it: %s".formatted(path, OTHER));
    }
    try {
      if (!Files.exists(lockFile) && state.disk().isWritable()) {
        state.awaitRoom(Marks.SUSPEND, shutdown);
      }
      if (!Files.isDirectory(path)) {
        Files.createDirectories(path);
      }
      var lock = FileChannel.open(lockFile, StandardOpenOption.CREATE, StandardOpenOption.WRITE);
      if (lock.tryLock() == null) {
        lock.close();
        throw new Refusal(
            "The folder %s is in use by another sandbox: stop that one, or %s"
                .formatted(path, OTHER));
      }
      if (!Privacy.close(path, lockFile)) {
        say.accept(
            ("warning: %s holds other things too or is not yours to close, so other users may read"
                    + " parts of it. Give the sandbox a folder of its own with --data-dir")
                .formatted(path));
      }
      return new DataFolder(lock);
    } catch (IOException e) {
      throw new Refusal("Cannot keep data in %s (%s): %s".formatted(path, reason(e), OTHER));
    }
  }

  @Override
  public void close() {
    try {
      lock.close();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private static String reason(IOException failure) {
    if (failure instanceof AccessDeniedException) {
      return "permission denied";
    }
    return failure instanceof FileAlreadyExistsException
        ? "not a folder"
        : String.valueOf(failure.getMessage());
  }
}
