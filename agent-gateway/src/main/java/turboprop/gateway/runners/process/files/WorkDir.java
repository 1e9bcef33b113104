package turboprop.gateway.runners.process.files;

import static java.nio.file.StandardCopyOption.ATOMIC_MOVE;
import static java.util.Objects.requireNonNull;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.channels.OverlappingFileLockException;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.Arrays;
import java.util.List;
import java.util.UUID;
import java.util.stream.Stream;
import turboprop.gateway.core.task.Attempt;

/**
 * The folder that the gateways of one host share.
 *
 * @param id tells this folder from another host's, which a host name does not do for good
 * @param modules the gateway's own Python modules, which are on the path of every task. The folder
 *     is named by their content, since gateways and tasks of another release may be using theirs
 */
public record WorkDir(Path path, String id, Path modules) {
  private static final String PYTHON_RESOURCES = "/turboprop/gateway/process/python/";

  /** The files of {@code src/main/python}, which a jar cannot list. */
  public static final List<String> PYTHON_FILES =
      List.of(
          "turboprop_additions.py",
          "turboprop_build.py",
          "turboprop_descendants.py",
          "turboprop_discover.py",
          "turboprop_forkserver.py",
          "turboprop_hooks-0.dist-info/METADATA",
          "turboprop_hooks-0.dist-info/entry_points.txt",
          "turboprop_hooks.py",
          "turboprop_host.py",
          "turboprop_imagespec/__init__.py",
          "turboprop_imagespec/plugin.py",
          "turboprop_imagespec/recipe.py",
          "turboprop_links.py",
          "turboprop_linux.py",
          "turboprop_log.py",
          "turboprop_memory.py",
          "turboprop_mounts.py",
          "turboprop_plugins.py",
          "turboprop_request.py",
          "turboprop_stores.py",
          "turboprop_supervisor.py",
          "turboprop_warm.py",
          "turboprop_worker.py",
          "turboprop_worker_attempt.py",
          "turboprop_worker_launcher.py",
          "turboprop_worker_server.py");

  public static WorkDir open(Path path) throws IOException {
    for (String folder : List.of("attempts", "environments", "gpus", "images", "modules")) {
      LocalFolders.createPrivate(path.resolve(folder));
    }
    var all = new ByteArrayOutputStream();
    for (String file : PYTHON_FILES) {
      all.writeBytes(source(file));
    }
    Path real = path.toRealPath();
    Path modules = real.resolve("modules/" + UUID.nameUUIDFromBytes(all.toByteArray()));
    var workDir = new WorkDir(real, readOrChooseId(path), modules);
    for (String file : PYTHON_FILES) {
      workDir.install(file);
    }
    return workDir;
  }

  public Path environments() {
    return path.resolve("environments");
  }

  public Path images() {
    return path.resolve("images");
  }

  public Path gpuLock(String device) {
    return path.resolve("gpus").resolve(device.replace('/', '_'));
  }

  public Path forkServerLog() {
    return path.resolve("fork-server.log");
  }

  public AttemptFolder folderOf(Attempt attempt) {
    return AttemptFolder.of(path.resolve("attempts"), attempt);
  }

  /**
   * Deletes the attempts that had ended by then and the environments that have not been used since,
   * and what a gateway that crashed has left of later attempts.
   */
  public void sweep(Instant before) throws IOException {
    for (Path attempt : entries(path.resolve("attempts"))) {
      var folder = new AttemptFolder(attempt);
      boolean isOld = isOlder(attempt, "claim", before);
      if ((isOld || folder.isShipped()) && hasEnded(folder)) {
        folder.deleteAllButClaim();
        if (isOld) {
          LocalFolders.delete(attempt);
        }
      }
    }
    deleteUnused(images(), BuiltImage.READY, before);
    deleteUnused(environments(), BuiltImage.COMPLETE, before);
  }

  private static void deleteUnused(Path parent, String mark, Instant before) throws IOException {
    for (Path entry : entries(parent)) {
      if (Files.isDirectory(entry) && isOlder(entry, mark, before)) {
        Files.deleteIfExists(entry.resolve(mark));
        LocalFolders.delete(entry);
      }
    }
  }

  /** By the time of the file in it, if that exists. */
  private static boolean isOlder(Path folder, String file, Instant before) throws IOException {
    Path dated = Files.exists(folder.resolve(file)) ? folder.resolve(file) : folder;
    return Files.getLastModifiedTime(dated).toInstant().isBefore(before);
  }

  private static List<Path> entries(Path folder) throws IOException {
    try (Stream<Path> entries = Files.list(folder)) {
      return entries.toList();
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

  /** A file that is up to date is left alone, since a change would end other gateways' servers. */
  private void install(String name) throws IOException {
    Path file = modules().resolve(name);
    byte[] content = source(name);
    if (Files.notExists(file) || !Arrays.equals(content, Files.readAllBytes(file))) {
      Files.createDirectories(file.getParent());
      Files.move(
          Files.write(Files.createTempFile(path, "draft", null), content), file, ATOMIC_MOVE);
    }
  }

  private static byte[] source(String name) throws IOException {
    try (InputStream source =
        requireNonNull(WorkDir.class.getResourceAsStream(PYTHON_RESOURCES + name))) {
      return source.readAllBytes();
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
