package turboprop.gateway.runners.process.files;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import java.io.File;
import java.io.IOException;
import java.nio.channels.ClosedByInterruptException;
import java.nio.channels.FileChannel;
import java.nio.channels.OverlappingFileLockException;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Consumer;
import java.util.stream.Stream;
import turboprop.gateway.core.task.Attempt;
import turboprop.gateway.core.task.AttemptPaths;

/**
 * What one attempt has on this host. Only the claim outlives the attempt, and for as long as it
 * exists, the attempt cannot start again. The supervisor knows the same names.
 */
public record AttemptFolder(Path path) {
  private static final String SHIPPED = "shipped";
  private static final Duration OVERLAP_PAUSE = Duration.ofMillis(10);
  private static final int NAME_CHARACTERS = 50;
  private static final int TMP_NAME_CHARACTERS = 16;

  static AttemptFolder of(Path parent, Attempt attempt) {
    String name = attempt.name().replaceAll("[^A-Za-z0-9-]", "_");
    String readable = name.substring(0, Math.min(name.length(), NAME_CHARACTERS));
    return new AttemptFolder(parent.resolve(readable + "_" + AttemptPaths.fingerprint(attempt)));
  }

  Path claim() {
    return path.resolve("claim");
  }

  public LocalLog log() {
    return new LocalLog(path.resolve("log"));
  }

  public Path notes() {
    return path.resolve("notes");
  }

  public Path cwd() {
    return path.resolve("work");
  }

  public Path secrets() {
    return path.resolve("secrets");
  }

  /** Elsewhere, because tasks bind Unix sockets in it, and their paths must be short. */
  public Path tmp() {
    String name = path.toString();
    return LocalFolders.systemTmp()
        .resolve("tp-" + name.substring(name.length() - TMP_NAME_CHARACTERS));
  }

  /**
   * In the task's own /tmp, so nothing of it is on the host. An ordinary user's overlay could not
   * write to a temporary folder of the JVM that belongs to someone else.
   */
  public Path isolatedTmp() {
    return Path.of("/tmp").resolve(tmp().getFileName());
  }

  /** On the same private mount as downloads, so that a task can rename one into place. */
  public Path isolatedCwd() {
    return Path.of(isolatedTmp() + "-work");
  }

  public void create() throws IOException {
    LocalFolders.createPrivate(path);
  }

  public boolean isClaimed() {
    return Files.exists(claim());
  }

  /** Makes sure that an attempt which has not started never will. */
  public void claimForNobody() throws IOException {
    create();
    try {
      Files.createFile(claim());
    } catch (FileAlreadyExistsException e) {
      // A supervisor was first, and can be stopped like any other.
    }
  }

  /**
   * Blocks until no supervisor holds the claim, or the thread is interrupted.
   *
   * @param running is given the supervisor, if there is one to wait for
   */
  public ClaimFile awaitEnd(Consumer<ProcessHandle> running) throws IOException {
    while (true) {
      try (FileChannel file = FileChannel.open(claim())) {
        if (!isFree(file)) {
          read().supervisor().ifPresent(running);
          file.lock(0, Long.MAX_VALUE, true).release();
        }
        return read();
      } catch (OverlappingFileLockException e) {
        // Another thread of this JVM is still waiting for the lock, and Java allows only one.
        if (Thread.currentThread().isInterrupted()) {
          throw new ClosedByInterruptException();
        }
        LockSupport.parkNanos(OVERLAP_PAUSE.toNanos());
      }
    }
  }

  public boolean isRunning() throws IOException {
    if (!isClaimed()) {
      return false;
    }
    try (FileChannel file = FileChannel.open(claim())) {
      return !isFree(file);
    }
  }

  /** The blob store has the log, or will never have it, so all but the claim may go. */
  public void markShipped() throws IOException {
    Files.write(path.resolve(SHIPPED), new byte[0]);
  }

  /** Whether a gateway has no more use for anything but the claim. */
  boolean isShipped() {
    return Files.exists(path.resolve(SHIPPED)) || (isClaimed() && Files.notExists(cwd()));
  }

  /** Deletes all that the task made or was given. An empty log stays, so that its link works. */
  public void deleteAllButClaim() {
    LocalFolders.delete(tmp());
    for (String name : requireNonNullElse(path.toFile().list(), new String[0])) {
      Path entry = path.resolve(name);
      if (!entry.equals(claim()) && !(entry.equals(log().path()) && log().isQuiet())) {
        LocalFolders.delete(entry);
      }
    }
  }

  /** Deletes the secrets and all that the task wrote, and leaves what its report is made from. */
  public void deleteScratch() {
    Stream.of(secrets(), tmp(), path.resolve("layers")).forEach(LocalFolders::delete);
    // The folder itself stays, as the sign that the attempt is yet to be reported.
    for (File entry : requireNonNullElse(cwd().toFile().listFiles(), new File[0])) {
      LocalFolders.delete(entry.toPath());
    }
  }

  private ClaimFile read() throws IOException {
    return ClaimFile.parse(new String(Files.readAllBytes(claim()), UTF_8));
  }

  /** A shared lock, so that gateways do not take one another for a supervisor. */
  private static boolean isFree(FileChannel claim) throws IOException {
    return claim.tryLock(0, Long.MAX_VALUE, true) != null;
  }
}
