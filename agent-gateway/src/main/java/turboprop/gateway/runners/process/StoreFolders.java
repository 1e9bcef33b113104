package turboprop.gateway.runners.process;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import turboprop.gateway.core.task.Attempt;
import turboprop.gateway.core.task.AttemptPaths;

/** The folders of this host that are a task's blob store. There are none where that is a bucket. */
record StoreFolders(String storeRoot) {
  /** An attempt's raw data lies under {@code project/domain/name/uid/node/attempt}. */
  private static final int LEVELS_BELOW_DOMAIN = 4;

  Optional<String> root() {
    return local(storeRoot).map(Path::toString);
  }

  /**
   * The folders that the task must treat as buckets: the store, and the part of the execution's raw
   * output prefix that Turboprop fills, if that lies elsewhere.
   */
  List<String> buckets(Attempt attempt) {
    Optional<Path> raw =
        local(AttemptPaths.of(storeRoot, attempt).rawOutputPrefix())
            .map(own -> own.resolve("../".repeat(LEVELS_BELOW_DOMAIN)).normalize())
            .filter(folder -> local(storeRoot).filter(folder::startsWith).isEmpty());
    return Stream.concat(root().stream(), raw.map(Path::toString).stream()).toList();
  }

  /** The folders that the attempt writes to. */
  List<String> outputs(Attempt attempt) {
    AttemptPaths layout = AttemptPaths.of(storeRoot, attempt);
    return Stream.of(layout.folder(), layout.rawOutputPrefix())
        .flatMap(uri -> local(uri).stream())
        .map(Path::toString)
        .toList();
  }

  /** They must exist before they can be mounted. */
  void createOutputs(Attempt attempt) throws IOException {
    for (String folder : outputs(attempt)) {
      Files.createDirectories(Path.of(folder));
    }
  }

  /** Most tasks store no files, and an empty folder would cost their step several flushes. */
  void removeUnusedOutputs(Attempt attempt) {
    local(AttemptPaths.of(storeRoot, attempt).rawOutputPrefix())
        .filter(folder -> folder.toFile().delete())
        .map(Path::getParent)
        .ifPresent(node -> node.toFile().delete());
  }

  private static Optional<Path> local(String uri) {
    String path = uri.replaceFirst("^file://", "");
    return path.startsWith("/") ? Optional.of(Path.of(path)) : Optional.empty();
  }
}
