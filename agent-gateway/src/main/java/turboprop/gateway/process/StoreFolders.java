package turboprop.gateway.process;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import turboprop.gateway.task.Attempt;
import turboprop.gateway.task.Layout;

/** The folders of this host that are a task's blob store. There are none where that is a bucket. */
record StoreFolders(String storeRoot) {
  /** An attempt's raw data lies under {@code project/domain/name/uid/node/attempt}. */
  private static final int LEVELS_BELOW_DOMAIN = 4;

  Optional<String> root() {
    return local(storeRoot).map(Path::toString);
  }

  /**
   * Those that flytekit is to treat as buckets: the store, or an empty name, and then the part of
   * the execution's raw output prefix that Turboprop fills.
   */
  List<String> buckets(Attempt attempt) {
    Optional<String> raw =
        local(Layout.of(storeRoot, attempt).rawOutputPrefix())
            .map(own -> own.resolve("../".repeat(LEVELS_BELOW_DOMAIN)).normalize().toString());
    return Stream.concat(Stream.of(root().orElse("")), raw.stream()).toList();
  }

  /** Those that the attempt writes to. They must exist before they can be mounted. */
  List<String> createOutputs(Attempt attempt) throws IOException {
    Layout layout = Layout.of(storeRoot, attempt);
    List<Path> folders =
        Stream.of(layout.folder(), layout.rawOutputPrefix())
            .flatMap(uri -> local(uri).stream())
            .toList();
    for (Path folder : folders) {
      Files.createDirectories(folder);
    }
    return folders.stream().map(Path::toString).toList();
  }

  /** Most tasks store no files, and an empty folder would cost their step several flushes. */
  void removeUnusedOutputs(Attempt attempt) {
    local(Layout.of(storeRoot, attempt).rawOutputPrefix())
        .filter(folder -> folder.toFile().delete())
        .map(Path::getParent)
        .ifPresent(node -> node.toFile().delete());
  }

  private static Optional<Path> local(String uri) {
    String path = uri.replaceFirst("^file://", "");
    return path.startsWith("/") ? Optional.of(Path.of(path)) : Optional.empty();
  }
}
