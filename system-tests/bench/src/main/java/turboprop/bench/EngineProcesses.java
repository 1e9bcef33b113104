package turboprop.bench;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Stream;

/** An engine's main process, the servers that it started, and all their descendants. */
record EngineProcesses(List<Long> roots) {
  /** The main process comes first. */
  static EngineProcesses of(String commaSeparatedIds) {
    return new EngineProcesses(
        Arrays.stream(commaSeparatedIds.split(",")).map(Long::valueOf).toList());
  }

  long cpuMs() {
    return all()
        .flatMap(process -> process.info().totalCpuDuration().stream())
        .mapToLong(Duration::toMillis)
        .sum();
  }

  /**
   * A field of the main process's status, plus what the others hold now. They count in proportion,
   * since PostgreSQL's processes all map the same buffers.
   */
  double memoryMiB(String statusField) throws IOException {
    long main = roots.get(0);
    long kilobytes = kilobytes(main, "status", statusField);
    for (ProcessHandle other : all().filter(process -> process.pid() != main).toList()) {
      kilobytes += kilobytes(other.pid(), "smaps_rollup", "Pss:");
    }
    return kilobytes / 1024.0;
  }

  private Stream<ProcessHandle> all() {
    return roots.stream()
        .map(id -> ProcessHandle.of(id).orElseThrow())
        .flatMap(root -> Stream.concat(Stream.of(root), root.descendants()))
        .distinct();
  }

  private static long kilobytes(long process, String file, String field) throws IOException {
    Path path = Path.of("/proc", Long.toString(process), file);
    for (String line : Files.readAllLines(path)) {
      if (line.startsWith(field)) {
        return Long.parseLong(line.replaceAll("\\D", ""));
      }
    }
    throw new IOException("no " + field + " in " + path);
  }
}
