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
import turboprop.cli.CommandException;

/** Locks a data folder for one sandbox. The system releases the lock when the process ends. */
record DataFolderLock(FileChannel lock) implements AutoCloseable {
  private static final String ADVICE = "choose another with --data-dir";

  /** Creates the folder if need be, which may mean waiting for room, and closes it to others. */
  static DataFolderLock claim(DiskState state, ShutdownHook shutdown, Consumer<String> say) {
    Path path = state.disk().folder();
    Path lockFile = path.resolve("lock");
    if (path.toString().contains(",")) {
      throw new CommandException(
          "Kafka cannot use %s, which has a comma in it: %s".formatted(path, ADVICE));
    }
    try {
      if (!Files.exists(lockFile) && state.disk().isWritable()) {
        state.awaitRoom(DiskLimits.SUSPEND, shutdown);
      }
      if (!Files.isDirectory(path)) {
        Files.createDirectories(path);
      }
      var lock = FileChannel.open(lockFile, StandardOpenOption.CREATE, StandardOpenOption.WRITE);
      if (lock.tryLock() == null) {
        lock.close();
        throw new CommandException(
            "The folder %s is in use by another sandbox: stop that one, or %s"
                .formatted(path, ADVICE));
      }
      if (!FolderPermissions.close(path, lockFile)) {
        say.accept(
            ("warning: %s holds other things too or is not yours to close, so other users may read"
                    + " parts of it. Give the sandbox a folder of its own with --data-dir")
                .formatted(path));
      }
      return new DataFolderLock(lock);
    } catch (IOException e) {
      throw new CommandException(
          "Cannot keep data in %s (%s): %s".formatted(path, reason(e), ADVICE));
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
