package turboprop.gateway.runners.process;

import com.google.protobuf.ByteString;
import io.smallrye.mutiny.Uni;
import io.smallrye.mutiny.unchecked.Unchecked;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.TimeUnit;
import org.jboss.logging.Logger;
import turboprop.gateway.core.runner.AttemptRun;
import turboprop.gateway.core.runner.AttemptWait;
import turboprop.gateway.core.runner.ContainerRunner;
import turboprop.gateway.core.runner.Reservation;
import turboprop.gateway.core.runner.RunObserver;
import turboprop.gateway.core.runner.Slot;
import turboprop.gateway.core.task.Attempt;
import turboprop.gateway.core.task.AttemptFailure;
import turboprop.gateway.core.task.TaskEnvironment;
import turboprop.gateway.core.task.TaskFiles;
import turboprop.gateway.core.task.TaskReports;
import turboprop.gateway.runners.process.files.AttemptFolder;
import turboprop.gateway.runners.process.files.WorkDir;
import turboprop.gateway.runners.process.program.TaskProgram;
import turboprop.gateway.runners.process.program.TaskProgram.HostResources;
import turboprop.gateway.runners.process.python.ImageBuilder;
import turboprop.gateway.runners.process.python.Interpreter;
import turboprop.gateway.runners.process.python.PythonEnvironments;
import turboprop.runtime.blob.BlobStore;
import turboprop.runtime.thread.Threads;
import turboprop.state.v1.Placement;
import turboprop.v1.InstanceStatus;
import turboprop.v1.SlotUsage;

/** Runs each attempt as a process on this host. The slots bound its threads as well. */
public final class ProcessRunner implements ContainerRunner {
  private static final Logger LOG = Logger.getLogger(ProcessRunner.class);

  private static final Duration SWEEP_INTERVAL = Duration.ofHours(1);
  private static final Duration EXIT_TIMEOUT = Duration.ofSeconds(5);

  private final ProcessSettings settings;
  private final WorkDir workDir;
  private final HostFeatures host;
  private final HostCapacity capacity;
  private final PythonEnvironments environments;
  private final ExecutorService threads = Threads.perTask("process-runner");
  private final ProcessRun.Shared shared;
  private final Set<ProcessRun> watched = ConcurrentHashMap.newKeySet();

  /** Attempts that were still running when their watch ended, and so are ours to stop on exit. */
  private final Set<AttemptFolder> leftRunning = ConcurrentHashMap.newKeySet();

  /** Sets up the work folder, probes the host, and starts the fork server in the background. */
  public ProcessRunner(
      ProcessSettings settings,
      TaskEnvironment environment,
      BlobStore store,
      TaskFiles files,
      Map<String, String> gatewayEnvironment) {
    this.settings = settings;
    try {
      workDir = WorkDir.open(settings.workDir());
    } catch (IOException e) {
      throw new UncheckedIOException(
          "Cannot use %s as turboprop.process.workDir: %s".formatted(settings.workDir(), e), e);
    }
    Interpreter python = Interpreter.of(settings.python(), gatewayEnvironment);
    var stores = new StoreFolders(store.root());
    host = HostFeatures.probe(python, workDir, stores.root(), settings.isolation());
    host.limitations().forEach(LOG::warn);
    capacity = new HostCapacity(settings.slots(), host.cores(), host.memory(), host.gpus().size());
    var builder = new ImageBuilder(workDir, store, files, environment, threads);
    environments = new PythonEnvironments(python, settings.images(), gatewayEnvironment, builder);
    var servers = new ForkServers(workDir, settings.warmServers());
    var launcher =
        new ProcessLauncher(
            settings, environment, files, workDir, host, environments, stores, servers);
    launcher.warmUp(threads);
    shared = new ProcessRun.Shared(launcher, files, new DiskSpace(workDir.path()), threads);
    threads.execute(this::sweep);
  }

  @Override
  public String name() {
    return "process";
  }

  @Override
  public Uni<Reservation> reserve(Attempt attempt, Placement placement, AttemptWait wait) {
    Placement here = placement.toBuilder().setClaims(true).setDeployment(workDir.id()).build();
    // A task that cannot run is refused before it queues, and holds nothing during a build.
    return Uni.createFrom()
        .item(() -> TaskProgram.of(attempt))
        .call(() -> shared.disk().await(wait))
        .call(program -> environments.of(attempt, program, wait::because))
        .chain(program -> capacity.reserve(attempt, program.resources(), wait))
        .map(slot -> new Reservation(here, slot));
  }

  @Override
  public AttemptRun start(Attempt attempt, Reservation reservation, RunObserver observer) {
    return watch(attempt, reservation.slot(), observer);
  }

  @Override
  public AttemptRun find(
      Attempt attempt, Placement placement, Optional<ByteString> handle, RunObserver observer) {
    if (placement.getDeployment().equals(workDir.id())) {
      return watch(attempt, capacity.occupy(attempt, resourcesOf(attempt)), observer);
    }
    String message = "The task's process was started on another host, or its folder was deleted";
    observer.report(
        TaskReports.retryableSystemFailure("ProcessLost", message).toBuilder()
            .setStopUnconfirmed(true)
            .build());
    return AttemptRun.ENDED;
  }

  /** The claim also keeps an earlier owner from starting the process late. */
  @Override
  public Uni<Void> stopUnrecorded(Attempt attempt) {
    AttemptFolder folder = workDir.folderOf(attempt);
    return Uni.createFrom()
        .voidItem()
        .emitOn(threads)
        .invoke(
            Unchecked.consumer(
                start -> {
                  folder.claimForNobody();
                  shared
                      .launcher()
                      .cleanUp(attempt, folder, folder.awaitEnd(ProcessHandle::destroy));
                  folder.deleteAllButClaim();
                }));
  }

  @Override
  public SlotUsage usage() {
    return capacity.usage();
  }

  @Override
  public List<String> limitations() {
    return host.limitations();
  }

  @Override
  public void describe(InstanceStatus.Builder heartbeat) {
    ContainerRunner.super.describe(heartbeat);
    heartbeat.setBuildsEnvironments(true);
  }

  /** Leaves the tasks running for the next gateway to adopt, unless they are to stop on exit. */
  @Override
  public void close() {
    watched.forEach(ProcessRun::detach);
    environments.close();
    shared.launcher().close();
    threads.shutdown();
    try {
      if (!threads.awaitTermination(EXIT_TIMEOUT.toMillis(), TimeUnit.MILLISECONDS)) {
        LOG.warn("Stopping while a task is still being launched");
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
    stopAll(Set.copyOf(leftRunning));
  }

  private AttemptRun watch(Attempt attempt, Slot slot, RunObserver observer) {
    AttemptFolder folder = workDir.folderOf(attempt);
    var run = new ProcessRun(shared, attempt, folder, slot, observer);
    watched.add(run);
    threads.execute(
        () -> {
          run.watch();
          if (run.isDetached() && settings.stopOnExit()) {
            leftRunning.add(folder);
          }
          watched.remove(run);
        });
    return run;
  }

  /** An adopted task that this release would refuse is running all the same. */
  private static HostResources resourcesOf(Attempt attempt) {
    try {
      return TaskProgram.of(attempt).resources();
    } catch (AttemptFailure refused) {
      return HostResources.NONE;
    }
  }

  /** Their claims then say "stopped", which the next gateway reports as lost. */
  private void stopAll(Set<AttemptFolder> folders) {
    CompletableFuture<?>[] stops =
        folders.stream()
            .filter(AttemptFolder::isClaimed)
            .map(
                folder ->
                    CompletableFuture.runAsync(
                        () -> stop(folder), job -> Threads.start("process-stop", job)))
            .toArray(CompletableFuture<?>[]::new);
    CompletableFuture.allOf(stops)
        .completeOnTimeout(
            null, settings.stopGrace().plus(EXIT_TIMEOUT).toMillis(), TimeUnit.MILLISECONDS)
        .join();
  }

  private static void stop(AttemptFolder folder) {
    try {
      folder.awaitEnd(ProcessHandle::destroy);
      folder.deleteScratch();
    } catch (IOException | RuntimeException e) {
      LOG.warnf("Cannot stop the task in %s: %s", folder.path(), e);
    }
  }

  private void sweep() {
    try {
      workDir.sweep(Instant.now().minus(settings.logRetention()));
    } catch (IOException | RuntimeException e) {
      LOG.warnf("Cannot delete old attempts from %s: %s", workDir.path(), e);
    }
    CompletableFuture.delayedExecutor(SWEEP_INTERVAL.toMillis(), TimeUnit.MILLISECONDS, threads)
        .execute(this::sweep);
  }
}
