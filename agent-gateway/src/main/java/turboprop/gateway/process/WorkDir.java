package turboprop.gateway.process;

import static java.nio.file.StandardCopyOption.ATOMIC_MOVE;

import java.io.IOException;
import java.io.InputStream;
import java.nio.channels.OverlappingFileLockException;
import java.nio.file.DirectoryStream;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.List;
import java.util.Objects;
import java.util.UUID;
import turboprop.gateway.task.Attempt;

/**
 * The folder that the gateways of one host share.
 *
 * @param id tells this folder from another host's, which a host name does not do for good
 */
record WorkDir(Path path, String id) {
  static final String SUPERVISOR = "turboprop_supervisor.py";
  static final String FORK_SERVER = "turboprop_forkserver.py";
  private static final List<String> SCRIPTS = List.of(SUPERVISOR, FORK_SERVER, "turboprop_warm.py");

  static WorkDir open(Path path) throws IOException {
    Folders.createPrivate(path.resolve("attempts"));
    Folders.createPrivate(path.resolve("bin"));
    var workDir = new WorkDir(path.toRealPath(), readOrChooseId(path));
    for (String script : SCRIPTS) {
      workDir.install(script);
    }
    return workDir;
  }

  Path script(String name) {
    return path.resolve("bin").resolve(name);
  }

  Path forkServerLog() {
    return path.resolve("fork-server.log");
  }

  AttemptFolder folderOf(Attempt attempt) {
    return AttemptFolder.of(path.resolve("attempts"), attempt);
  }

  /** Deletes what is left of the attempts that had ended by then. */
  void sweep(Instant endedBefore) throws IOException {
    try (DirectoryStream<Path> attempts = Files.newDirectoryStream(path.resolve("attempts"))) {
      for (Path attempt : attempts) {
        var folder = new AttemptFolder(attempt);
        Path lastChanged = folder.isClaimed() ? folder.claim() : attempt;
        if (Files.getLastModifiedTime(lastChanged).toInstant().isBefore(endedBefore)
            && hasEnded(folder)) {
          folder.deleteScratch();
          Folders.delete(attempt);
        }
      }
    }
  }

  private static boolean hasEnded(AttemptFolder folder) throws IOException {
    try {
      return !folder.isRunning();
    } catch (OverlappingFileLockException e) {
      // Another thread of this gateway is waiting for it.
      return false;
    }
  }

  private void install(String script) throws IOException {
    try (InputStream source = Objects.requireNonNull(WorkDir.class.getResourceAsStream(script))) {
      Path draft = Files.write(Files.createTempFile(path, script, null), source.readAllBytes());
      Files.move(draft, script(script), ATOMIC_MOVE);
    }
  }

  private static String readOrChooseId(Path path) throws IOException {
    Path file = path.resolve("id");
    Path draft = Files.createTempFile(path, "id", null);
    try {
      Files.createLink(file, Files.writeString(draft, UUID.randomUUID().toString()));
    } catch (FileAlreadyExistsException e) {
      // An earlier gateway chose it.
    } finally {
      Files.delete(draft);
    }
    return Files.readString(file);
  }
}
