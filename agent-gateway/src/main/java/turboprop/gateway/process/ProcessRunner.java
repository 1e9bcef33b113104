package turboprop.gateway.process;

import com.google.protobuf.ByteString;
import io.smallrye.mutiny.Uni;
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
import java.util.concurrent.Executors;
import java.util.concurrent.TimeUnit;
import org.jboss.logging.Logger;
import turboprop.gateway.runner.ContainerRunner;
import turboprop.gateway.runner.Observer;
import turboprop.gateway.runner.Reservation;
import turboprop.gateway.runner.Run;
import turboprop.gateway.runner.Slot;
import turboprop.gateway.runner.Wait;
import turboprop.gateway.task.Attempt;
import turboprop.gateway.task.AttemptFailure;
import turboprop.gateway.task.Reports;
import turboprop.gateway.task.TaskEnvironment;
import turboprop.gateway.task.TaskFiles;
import turboprop.runtime.blob.BlobStore;
import turboprop.state.v1.Placement;
import turboprop.v1.InstanceStatus;
import turboprop.v1.SlotUsage;

/** Runs each attempt as a process on this host. The slots bound its threads as well. */
public final class ProcessRunner implements ContainerRunner {
  private static final Logger LOG = Logger.getLogger(ProcessRunner.class);

  private static final Duration SWEEP_INTERVAL = Duration.ofHours(1);
  private static final Duration EXIT_PATIENCE = Duration.ofSeconds(5);

  private final ProcessSettings settings;
  private final WorkDir workDir;
  private final Host host;
  private final HostCapacity capacity;
  private final DiskRoom disk;
  private final Environments environments;
  private final ExecutorService threads = Executors.newCachedThreadPool(ProcessRunner::thread);
  private final ProcessRun.Shared shared;
  private final Set<ProcessRun> watched = ConcurrentHashMap.newKeySet();

  /** Attempts that were still running when their watch ended, and so are ours to stop on exit. */
  private final Set<AttemptFolder> leftRunning = ConcurrentHashMap.newKeySet();

  /**
   * Sets up the work folder, finds out what the host offers, and starts the fork server in the
   * background.
   */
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
    Python python = Python.of(settings.python(), gatewayEnvironment);
    var stores = new StoreFolders(store.root());
    host = Host.probe(python, workDir, stores.root(), settings.isolation());
    host.limitations().forEach(LOG::warn);
    capacity = new HostCapacity(settings.slots(), host.cores(), host.memory(), host.gpus().size());
    var builder = new ImageBuilder(workDir, store, files, environment, threads);
    environments = new Environments(python, settings.images(), gatewayEnvironment, builder);
    var launcher = new Launcher(settings, environment, files, workDir, host, environments, stores);
    launcher.warmUp(threads);
    disk = new DiskRoom(workDir.path());
    shared = new ProcessRun.Shared(launcher, files, disk, threads);
    threads.execute(this::sweep);
  }

  @Override
  public String name() {
    return PROCESS;
  }

  @Override
  public Uni<Reservation> reserve(Attempt attempt, Placement placement, Wait wait) {
    Placement here = placement.toBuilder().setClaims(true).setDeployment(workDir.id()).build();
    // A task that cannot run is refused before it queues, and holds nothing during a build.
    return Uni.createFrom()
        .item(() -> Program.of(attempt))
        .call(() -> disk.await(wait))
        .call(program -> environments.of(attempt, program, wait::because))
        .chain(program -> capacity.reserve(attempt, program.resources(), wait))
        .map(slot -> new Reservation(here, slot));
  }

  @Override
  public Run start(Attempt attempt, Reservation reservation, Observer observer) {
    return watch(attempt, reservation.slot(), observer);
  }

  @Override
  public Run find(
      Attempt attempt, Placement placement, Optional<ByteString> handle, Observer observer) {
    if (placement.getDeployment().equals(workDir.id())) {
      return watch(attempt, capacity.occupy(attempt, resourcesOf(attempt)), observer);
    }
    String message = "The task's process was started on another host, or its folder was deleted";
    observer.report(
        Reports.retryableSystemFailure("ProcessLost", message).toBuilder()
            .setStopUnconfirmed(true)
            .build());
    return Run.ENDED;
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
      if (!threads.awaitTermination(EXIT_PATIENCE.toMillis(), TimeUnit.MILLISECONDS)) {
        LOG.warn("Stopping while a task is still being launched");
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
    stopAll(Set.copyOf(leftRunning));
  }

  private Run watch(Attempt attempt, Slot slot, Observer observer) {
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
  private static Resources resourcesOf(Attempt attempt) {
    try {
      return Program.of(attempt).resources();
    } catch (AttemptFailure refused) {
      return Resources.NONE;
    }
  }

  /** Their claims then say "stopped", which the next gateway reports as lost. */
  private void stopAll(Set<AttemptFolder> folders) {
    CompletableFuture<?>[] stops =
        folders.stream()
            .filter(AttemptFolder::isClaimed)
            .map(
                folder ->
                    CompletableFuture.runAsync(() -> stop(folder), job -> thread(job).start()))
            .toArray(CompletableFuture<?>[]::new);
    CompletableFuture.allOf(stops)
        .completeOnTimeout(
            null, settings.stopGrace().plus(EXIT_PATIENCE).toMillis(), TimeUnit.MILLISECONDS)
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

  static Thread thread(Runnable work) {
    Thread thread = new Thread(work, "process-runner");
    thread.setDaemon(true);
    return thread;
  }
}
