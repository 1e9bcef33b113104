package turboprop.gateway.runners.process.python;

import io.smallrye.mutiny.Uni;
import io.smallrye.mutiny.subscription.UniEmitter;
import java.io.IOException;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.RejectedExecutionException;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import turboprop.gateway.core.task.TaskEnvironment;
import turboprop.gateway.core.task.TaskFiles;
import turboprop.gateway.runners.process.files.BuiltImage;
import turboprop.gateway.runners.process.files.WorkDir;
import turboprop.runtime.blob.BlobStore;
import turboprop.runtime.thread.Threads;

/**
 * Builds each image once, however many attempts wait for it, and stops a build that none waits for
 * any more. One thread owns the state. A failure is not remembered, so a retry builds again.
 */
public final class ImageBuilder implements AutoCloseable {
  private static final int BUILDS_AT_ONCE = 2;

  /** Each change of an attempt's reason is a commit in every service, and a map may be wide. */
  private static final int WAITERS_SHOWN_PROGRESS = 8;

  private record Waiter(UniEmitter<? super BuiltImage> result, Consumer<String> progress) {}

  private record Pending(ImageBuild build, Set<Waiter> waiters) {}

  private final ImageBuild.BuildContext shared;
  private final ExecutorService coordinator = Threads.pool("image-coordinator", 1);
  private final ExecutorService builds = Threads.pool("image-build", BUILDS_AT_ONCE);
  private final Map<Path, Pending> pending = new HashMap<>();

  public ImageBuilder(
      WorkDir workDir,
      BlobStore store,
      TaskFiles files,
      TaskEnvironment environment,
      Executor threads) {
    shared = new ImageBuild.BuildContext(workDir, store, files, environment, threads);
  }

  Uni<BuiltImage> built(BuildRequest wanted, Consumer<String> progress) {
    Path folder = shared.workDir().images().resolve(wanted.key());
    return Uni.createFrom()
        .emitter(
            emitter -> {
              var waiter = new Waiter(emitter, progress);
              coordinator.execute(() -> join(wanted, folder, waiter));
              emitter.onTermination(() -> coordinate(() -> leave(folder, waiter)));
            });
  }

  /** Waiting attempts get no answer, since another gateway owns them by now. */
  @Override
  public void close() {
    CompletableFuture.runAsync(
            () -> {
              pending.values().forEach(each -> each.build().cancel());
              pending.clear();
            },
            coordinator.isShutdown() ? Runnable::run : coordinator)
        .join();
    coordinator.shutdownNow();
    builds.shutdownNow();
  }

  private void join(BuildRequest wanted, Path folder, Waiter waiter) {
    Pending underWay = pending.get(folder);
    if (underWay == null) {
      try {
        Optional<BuiltImage> built = BuiltImage.use(folder);
        if (built.isPresent()) {
          waiter.result().complete(built.get());
          return;
        }
      } catch (IOException | RuntimeException e) {
        waiter.result().fail(e);
        return;
      }
      underWay = start(wanted, folder);
    }
    underWay.waiters().add(waiter);
    waiter.progress().accept(underWay.build().reason(""));
  }

  private Pending start(BuildRequest wanted, Path folder) {
    var started = new Pending(new ImageBuild(shared, wanted, folder), new LinkedHashSet<>());
    pending.put(folder, started);
    var unused =
        CompletableFuture.supplyAsync(
                () -> started.build().run(reason -> coordinate(() -> tell(started, reason))),
                builds)
            .whenComplete(
                (built, failure) -> coordinate(() -> end(folder, started, built, failure)));
    return started;
  }

  private static void tell(Pending build, String reason) {
    build.waiters().stream()
        .limit(WAITERS_SHOWN_PROGRESS)
        .forEach(waiter -> waiter.progress().accept(reason));
  }

  private void end(
      Path folder, Pending ended, @Nullable BuiltImage built, @Nullable Throwable failure) {
    pending.remove(folder, ended);
    for (Waiter waiter : ended.waiters()) {
      if (failure == null) {
        waiter.result().complete(built);
      } else {
        waiter.result().fail(failure.getCause() == null ? failure : failure.getCause());
      }
    }
  }

  private void leave(Path folder, Waiter waiter) {
    Pending underWay = pending.get(folder);
    if (underWay == null) {
      return;
    }
    boolean causedIt = underWay.waiters().iterator().next().equals(waiter);
    if (underWay.waiters().remove(waiter) && causedIt) {
      underWay.build().stopShippingLog();
    }
    if (underWay.waiters().isEmpty()) {
      pending.remove(folder);
      underWay.build().cancel();
    }
  }

  private void coordinate(Runnable work) {
    try {
      coordinator.execute(work);
    } catch (RejectedExecutionException closed) {
      // Closing has cancelled every build.
    }
  }
}
