package turboprop.runtime.partition.owner;

import com.google.protobuf.ByteString;
import io.smallrye.mutiny.Multi;
import io.smallrye.mutiny.Uni;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Supplier;
import java.util.stream.Stream;
import turboprop.runtime.blob.BlobStoreUnavailable;
import turboprop.runtime.machine.Machine;
import turboprop.runtime.machine.NewerRelease;
import turboprop.runtime.partition.shell.MachineShell;
import turboprop.runtime.partition.store.PartitionStore;
import turboprop.runtime.partition.store.WriteRejected;
import turboprop.runtime.telemetry.Stalls;
import turboprop.runtime.thread.OwnerThread;

/**
 * Restores entities and writes their blobs, independently for each entity. A batch waits for this
 * only briefly, and defers the work that is not done by then.
 */
record EntityIo<S, E, F>(
    Machine<S, E, F> machine,
    MachineShell<S, E, F> shell,
    PartitionStore store,
    OwnerContext context,
    OwnerThread thread,
    OwnerMetrics metrics) {

  private static final Duration BATCH_WAIT = Duration.ofMillis(100);
  private static final Duration LONGEST_PAUSE = Duration.ofSeconds(2);
  private static final int ROWS_PER_PAGE = 1000;
  private static final int BLOB_WRITES_AT_ONCE = 8;

  /** Afterwards each work has its state, is deferred, or is settled with its inputs dropped. */
  Uni<Void> restore(List<EntityWork<S, E, F>> batch) {
    List<EntityWork<S, E, F>> missing = batch.stream().filter(work -> work.cached == null).toList();
    if (missing.isEmpty()) {
      return done();
    }
    return store
        .firstRowsOf(missing.stream().map(work -> work.entity).toList(), ROWS_PER_PAGE)
        .invoke(
            rows ->
                missing.forEach(work -> work.io = restore(work, rows).subscribeAsCompletionStage()))
        .chain(() -> awaitOrDefer(missing, shell.mayRestoreLate()));
  }

  /** Afterwards each work is settled, is deferred, or has a new fault and no decision. */
  Uni<Void> writeBlobs(List<EntityWork<S, E, F>> batch) {
    List<EntityWork<S, E, F>> writing = new ArrayList<>(0);
    for (EntityWork<S, E, F> work : batch) {
      if (work.blobSources.isEmpty()) {
        work.settled = true;
      } else {
        work.io = writeBlobs(work).subscribeAsCompletionStage();
        writing.add(work);
      }
    }
    return writing.isEmpty() ? done() : awaitOrDefer(writing, true);
  }

  private Uni<Void> awaitOrDefer(List<EntityWork<S, E, F>> works, boolean mayDefer) {
    CompletableFuture<Void> waited =
        CompletableFuture.allOf(works.stream().map(w -> w.io).toArray(CompletableFuture<?>[]::new));
    if (mayDefer && !waited.isDone()) {
      Future<?> limit = thread.schedule(BATCH_WAIT, () -> waited.complete(null));
      var unused = waited.thenRun(() -> limit.cancel(false));
    }
    return Uni.createFrom()
        .completionStage(waited)
        .invoke(() -> works.forEach(w -> w.deferred = !w.io.isDone() || w.needsUpgrade != null));
  }

  private Uni<Void> restore(
      EntityWork<S, E, F> work, Map<String, Map<String, ByteString>> firstPages) {
    Map<String, ByteString> firstPage = firstPages.getOrDefault(work.entity, Map.of());
    Map<String, ByteString> rows = new TreeMap<>(firstPage);
    return addRemainingRows(work, firstPage, rows)
        .chain(
            () ->
                untilAvailable(work, () -> shell.restore(work.entity, rows))
                    .onFailure(
                        failure -> failure instanceof BlobStoreUnavailable && !work.cancelled)
                    .recoverWithUni(
                        () ->
                            shell
                                .restoreToTerminate(work.entity, rows)
                                .emitOn(thread)
                                .invoke(() -> terminateFirst(work))))
        .invoke(
            state ->
                work.cached =
                    new StateCache.CachedState<>(
                        work.lease.partition, state, machine.activity(state)))
        .replaceWithVoid()
        .onFailure(failure -> !work.cancelled)
        .invoke(cause -> onUnrestorable(work, cause))
        .onFailure()
        .recoverWithNull();
  }

  /** Reads a page at a time, so that a large entity does not keep connections from commits. */
  private Uni<Void> addRemainingRows(
      EntityWork<S, E, F> work, Map<String, ByteString> firstPage, Map<String, ByteString> rows) {
    if (firstPage.size() < ROWS_PER_PAGE) {
      return done();
    }
    var last = new AtomicReference<>(firstPage);
    return Multi.createBy()
        .repeating()
        .uni(
            () ->
                store
                    .rowsAfter(
                        work.entity, lastName(Objects.requireNonNull(last.get())), ROWS_PER_PAGE)
                    .invoke(last::set)
                    .invoke(rows::putAll))
        .whilst(page -> page.size() == ROWS_PER_PAGE && !work.cancelled)
        .onItem()
        .ignoreAsUni();
  }

  private void onUnrestorable(EntityWork<S, E, F> work, Throwable cause) {
    if (cause instanceof NewerRelease) {
      work.needsUpgrade = cause.getMessage();
      return;
    }
    metrics.reportFault(work.entity, "Cannot restore %s from its rows", cause);
    work.dropInputs(cause.toString());
  }

  private Uni<Void> writeBlobs(EntityWork<S, E, F> work) {
    List<Map.Entry<String, ByteString>> contents =
        List.copyOf(Objects.requireNonNull(work.decision).blobs().entrySet());
    return Multi.createFrom()
        .range(0, contents.size())
        .onItem()
        .transformToUni(i -> writeBlob(work, i, contents.get(i)))
        .merge(BLOB_WRITES_AT_ONCE)
        .collect()
        .asList()
        .invoke(
            refusals ->
                refusals.stream()
                    .flatMap(Optional::stream)
                    .findFirst()
                    .ifPresentOrElse(
                        refusal -> onRefused(work, refusal), () -> work.settled = true))
        .replaceWithVoid();
  }

  private record RejectedBlob(int blob, Throwable cause) {}

  private Uni<Optional<RejectedBlob>> writeBlob(
      EntityWork<S, E, F> work, int index, Map.Entry<String, ByteString> blob) {
    return untilAvailable(work, () -> context.blobs().write(blob.getKey(), blob.getValue()))
        .replaceWith(Optional.<RejectedBlob>empty())
        .onFailure()
        .recoverWithItem(cause -> Optional.of(new RejectedBlob(index, cause)));
  }

  private void onRefused(EntityWork<S, E, F> work, RejectedBlob refusal) {
    if (work.cancelled) {
      return;
    }
    work.fail(work.blobSources.get(refusal.blob()), new WriteRejected(refusal.cause()), metrics);
    if (refusal.cause() instanceof BlobStoreUnavailable) {
      terminateFirst(work);
    }
  }

  /**
   * Retries while the blob store is unavailable. Gives up only if the work is cancelled, or if the
   * entity is to be terminated and {@code terminationWait} has passed.
   */
  private <T> Uni<T> untilAvailable(EntityWork<S, E, F> work, Supplier<Uni<T>> call) {
    long lastNanos = System.nanoTime() + context.terminationWait().toNanos();
    Stalls.PossibleStall stall = shell.stalls().of(work.entity);
    return thread
        .retrying(
            call,
            failure -> {
              if (!(failure instanceof BlobStoreUnavailable) || work.cancelled) {
                return false;
              }
              stall.because(String.valueOf(failure.getMessage()));
              return System.nanoTime() - lastNanos < 0 || terminations(work).findAny().isEmpty();
            },
            LONGEST_PAUSE)
        .eventually(stall::end);
  }

  /** Puts a copy of a waiting termination ahead of the inputs that need the unavailable blob. */
  private void terminateFirst(EntityWork<S, E, F> work) {
    terminations(work)
        .filter(pending -> !pending.hasOvertaken)
        .findFirst()
        .ifPresent(
            pending -> {
              PendingInput<E> copy = new PendingInput<>(work.entity, pending.input);
              pending.hasOvertaken = true;
              copy.hasOvertaken = true;
              work.inputs.add(0, copy);
            });
  }

  private Stream<PendingInput<E>> terminations(EntityWork<S, E, F> work) {
    return Stream.concat(work.inputs.stream(), work.behind.stream())
        .filter(pending -> pending.isTermination(shell));
  }

  private static String lastName(Map<String, ByteString> page) {
    return page.keySet().stream().reduce((earlier, later) -> later).orElseThrow();
  }

  private static Uni<Void> done() {
    return Uni.createFrom().voidItem();
  }
}
