package turboprop.gateway.runners.agent.deployment;

import static java.nio.charset.StandardCharsets.UTF_8;

import flyteidl.admin.ListAgentsResponse;
import io.smallrye.mutiny.TimeoutException;
import io.smallrye.mutiny.Uni;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.time.Duration;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;
import org.jboss.logging.Logger;
import org.jspecify.annotations.Nullable;
import turboprop.gateway.core.routing.AgentListing;
import turboprop.gateway.core.routing.LocalOffer;
import turboprop.gateway.runners.agent.client.AgentEndpoint;
import turboprop.gateway.runners.agent.client.DeploymentSettings;
import turboprop.gateway.runners.agent.client.ServiceConfig;
import turboprop.runtime.thread.Threads;
import turboprop.state.v1.Placement;

/**
 * Keeps the connectors of the gateway's own Python running, from when a task first needs them.
 * Until then there is no process, thread or deployment. Any thread may use it, and one thread of
 * its own starts and stops the process.
 */
public final class LocalConnectors {
  private static final String NAME = LocalOffer.NAME;

  private static final Logger LOG = Logger.getLogger(LocalConnectors.class);
  private static final Duration RESTART_PAUSE = Duration.ofSeconds(1);

  /** macOS allows 104 bytes with the terminator, and Linux 108. */
  private static final int MAX_SOCKET_PATH_BYTES = 103;

  private final LocalConnectorSettings settings;
  private final Function<DeploymentSettings, Deployment> deploy;
  private final ScheduledThreadPoolExecutor thread = Threads.scheduler(NAME, 1);

  private volatile LocalOffer offer = LocalOffer.UNASKED;
  private volatile @Nullable ConnectorProcess process;
  private volatile boolean ownsFolder;

  // Guarded by this.
  private @Nullable Path socket;
  private @Nullable Deployment deployment;
  private @Nullable CompletableFuture<LocalOffer> nextAnswer;

  // Used only on this class's thread.
  private ConnectorProcess.@Nullable Report report;
  private long failedAtNanos;

  LocalConnectors(
      LocalConnectorSettings settings, Function<DeploymentSettings, Deployment> deploy) {
    this.settings = settings;
    this.deploy = deploy;
  }

  public static boolean has(Placement placement) {
    return placement.getPlugin().equals(NAME);
  }

  /** Looks for newly installed packages first, unless the type is known to be served. */
  Uni<LocalOffer> ask(String type) {
    return offer instanceof LocalOffer.Served served && !served.listing().versionsOf(type).isEmpty()
        ? Uni.createFrom().item(served)
        // A copy, since a task that gives up cancels it.
        : Uni.createFrom().completionStage(() -> nextAnswer().copy());
  }

  /** The connectors' deployment. The first call starts them. */
  synchronized Deployment deployment() {
    if (deployment == null) {
      var endpoint = new AgentEndpoint.UnixSocket("unix://" + socket(), socket());
      deployment =
          deploy.apply(new DeploymentSettings(NAME, endpoint, true, ServiceConfig.NONE, Map.of()));
      thread.execute(this::supervise);
    }
    return deployment;
  }

  synchronized Optional<Deployment> deploymentIfAny() {
    return Optional.ofNullable(deployment);
  }

  void close() {
    thread.shutdownNow();
    Optional.ofNullable(process).ifPresent(ConnectorProcess::kill);
    if (ownsFolder) {
      File folder = folder().toFile();
      for (File file : Optional.ofNullable(folder.listFiles()).orElse(new File[0])) {
        file.delete();
      }
      folder.delete();
    }
  }

  /** Callers that ask while the thread is busy share one answer. */
  private synchronized CompletableFuture<LocalOffer> nextAnswer() {
    if (nextAnswer == null) {
      nextAnswer = CompletableFuture.supplyAsync(this::answer, thread);
    }
    return nextAnswer;
  }

  private LocalOffer answer() {
    synchronized (this) {
      nextAnswer = null;
    }
    if (report == null ? !hasJustFailed() : report.isOutdated()) {
      restart();
    }
    return offer;
  }

  private boolean hasJustFailed() {
    return offer instanceof LocalOffer.Failed
        && System.nanoTime() - failedAtNanos < RESTART_PAUSE.toNanos();
  }

  @SuppressWarnings("FutureReturnValueIgnored") // It runs until the thread is shut down.
  private void supervise() {
    if (offer instanceof LocalOffer.Unasked) {
      restart();
    }
    deployment().monitor.start();
    long pause = RESTART_PAUSE.toMillis();
    thread.scheduleWithFixedDelay(this::revive, pause, pause, TimeUnit.MILLISECONDS);
  }

  /** Restarts connectors that died. If they cannot load, it waits until packages change. */
  private void revive() {
    if (process != null && process.isAlive()) {
      return;
    }
    boolean worthTrying =
        report == null
            ? deployment().jobs.get() > 0
            : report.problem().isEmpty() || report.isOutdated();
    if (worthTrying) {
      restart();
    }
  }

  private void restart() {
    try {
      if (process != null) {
        process.stop();
      }
      report = null;
      ConnectorProcess.Report news = start();
      offer = news.problem().map(problem -> failed(problem, true)).orElseGet(() -> served(news));
      report = news;
    } catch (IOException | IllegalArgumentException | TimeoutException e) {
      Optional.ofNullable(process).ifPresent(ConnectorProcess::kill);
      failedAtNanos = System.nanoTime();
      offer = failed(String.valueOf(e.getMessage()), false);
    } catch (InterruptedException closed) {
      Thread.currentThread().interrupt();
    }
  }

  private ConnectorProcess.Report start() throws IOException {
    if (!ownsFolder || !Files.isDirectory(folder())) {
      var onlyOwner = PosixFilePermissions.fromString("rwx------");
      Files.createDirectory(folder(), PosixFilePermissions.asFileAttribute(onlyOwner));
      ownsFolder = true;
    }
    var started = new ConnectorProcess(settings, socket());
    process = started;
    return started.awaitReport();
  }

  private LocalOffer served(ConnectorProcess.Report news) {
    ListAgentsResponse reply = news.listing();
    AgentListing listing = AgentListing.EMPTY.updatedBy(reply);
    // Before any task is routed by it, so that the deployment knows which types are sync.
    deployment().monitor.tell(reply).await().atMost(Duration.ofMinutes(1));
    return new LocalOffer.Served(listing);
  }

  private LocalOffer failed(String problem, boolean lasting) {
    String cause = "%s cannot serve its connectors: %s".formatted(settings.python(), problem);
    var failure = new LocalOffer.Failed(cause, lasting);
    if (!failure.equals(offer)) {
      LOG.warn(cause);
    }
    return failure;
  }

  private Path folder() {
    return socket().resolveSibling("");
  }

  /** The data folder's path may be too long for a socket, and so may that of the temporary one. */
  private synchronized Path socket() {
    if (socket == null) {
      Path name = Path.of("turboprop-" + UUID.randomUUID(), "socket");
      Path usual = Path.of(System.getProperty("java.io.tmpdir")).toAbsolutePath().resolve(name);
      boolean fits = usual.toString().getBytes(UTF_8).length <= MAX_SOCKET_PATH_BYTES;
      socket = fits ? usual : Path.of("/tmp").resolve(name);
    }
    return socket;
  }
}
