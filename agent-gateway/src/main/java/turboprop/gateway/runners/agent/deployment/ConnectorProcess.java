package turboprop.gateway.runners.agent.deployment;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import flyteidl.admin.ListAgentsResponse;
import io.vertx.core.json.DecodeException;
import io.vertx.core.json.JsonObject;
import java.io.BufferedInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.time.Duration;
import java.util.Base64;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.jboss.logging.Logger;
import turboprop.runtime.thread.Threads;

/** One run of {@code turboprop_connectors.py}. Its methods block. */
final class ConnectorProcess {
  private static final Logger LOG = Logger.getLogger(ConnectorProcess.class);
  private static final String SCRIPT = "turboprop_connectors.py";
  private static final String REPORT_START = "{\"folders\":";
  private static final Duration START_LIMIT = Duration.ofMinutes(2);

  /** A little longer than the script gives its calls. */
  private static final Duration STOP_LIMIT = Duration.ofSeconds(35);

  private static final int MAX_REPORT_BYTES = 1 << 20;
  private static final int MAX_LOG_LINE_BYTES = 4096;

  /**
   * The line that the script prints: its listing or why it serves nothing, and when each of its
   * package folders had last changed.
   */
  record Report(ListAgentsResponse listing, Optional<String> problem, Map<Path, Long> folders) {
    boolean isOutdated() {
      return folders.entrySet().stream()
          .anyMatch(folder -> folder.getKey().toFile().lastModified() != folder.getValue());
    }
  }

  private final Process process;

  /** The socket's folder must exist, and be closed to other users. */
  ConnectorProcess(LocalConnectorSettings settings, Path socket) throws IOException {
    Path script = socket.resolveSibling(SCRIPT);
    try (InputStream source = requireNonNull(getClass().getResourceAsStream(SCRIPT))) {
      Files.copy(source, script, StandardCopyOption.REPLACE_EXISTING);
    }
    var builder = new ProcessBuilder(settings.python(), script.toString(), socket.toString());
    builder.environment().clear();
    builder.environment().putAll(settings.variables());
    process = builder.start();
    Threads.start("local-connectors-log", this::log);
  }

  Report awaitReport() throws IOException {
    var limit = new CompletableFuture<Boolean>();
    var unused =
        limit
            .orTimeout(START_LIMIT.toSeconds(), TimeUnit.SECONDS)
            .exceptionally(timeout -> process.toHandle().destroyForcibly());
    Optional<String> line = line(process.getInputStream(), MAX_REPORT_BYTES);
    // A site's start-up code may print before the script begins.
    while (line.isPresent() && !line.get().startsWith(REPORT_START)) {
      line = line(process.getInputStream(), MAX_REPORT_BYTES);
    }
    if (!limit.complete(true)) {
      throw new IOException("they did not load in %d s".formatted(START_LIMIT.toSeconds()));
    }
    return parse(
        line.orElseThrow(() -> new IOException("it ended while loading them; see the log")));
  }

  boolean isAlive() {
    return process.isAlive();
  }

  /** Lets calls in flight finish. {@link Process#destroy} would end the script at once. */
  void stop() throws InterruptedException {
    process.toHandle().destroy();
    if (!process.waitFor(STOP_LIMIT.toSeconds(), TimeUnit.SECONDS)) {
      kill();
      process.waitFor();
    }
  }

  void kill() {
    process.descendants().forEach(ProcessHandle::destroyForcibly);
    process.destroyForcibly();
  }

  private static Report parse(String line) throws IOException {
    try {
      var json = new JsonObject(line);
      JsonObject changed = json.getJsonObject("folders", new JsonObject());
      Map<Path, Long> folders = new HashMap<>();
      changed.fieldNames().forEach(name -> folders.put(Path.of(name), changed.getLong(name)));
      return new Report(
          ListAgentsResponse.parseFrom(Base64.getDecoder().decode(json.getString("listing", ""))),
          Optional.ofNullable(json.getString("problem")),
          folders);
    } catch (DecodeException e) {
      throw new IOException("their listing is over %d bytes".formatted(MAX_REPORT_BYTES), e);
    }
  }

  private void log() {
    try (var output = new BufferedInputStream(process.getErrorStream())) {
      for (var line = line(output, MAX_LOG_LINE_BYTES);
          line.isPresent();
          line = line(output, MAX_LOG_LINE_BYTES)) {
        LOG.info(line.get());
      }
    } catch (IOException e) {
      LOG.debug("The connectors' output was closed", e);
    }
  }

  /** Empty at the end. What is over the limit is dropped. */
  private static Optional<String> line(InputStream input, int limit) throws IOException {
    var line = new ByteArrayOutputStream();
    int next = input.read();
    for (; next != '\n' && next != -1; next = input.read()) {
      if (line.size() < limit) {
        line.write(next);
      }
    }
    return next == -1 && line.size() == 0 ? Optional.empty() : Optional.of(line.toString(UTF_8));
  }
}
