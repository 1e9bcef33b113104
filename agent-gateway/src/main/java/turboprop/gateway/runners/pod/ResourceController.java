package turboprop.gateway.runners.pod;

import com.google.protobuf.ByteString;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.smallrye.mutiny.Uni;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import turboprop.gateway.core.runner.AttemptRun;
import turboprop.gateway.core.runner.RunObserver;
import turboprop.gateway.core.runner.Slot;
import turboprop.gateway.core.task.Attempt;
import turboprop.gateway.runners.pod.kind.ResourceKind;

/** Watches the resources of one kind, and passes each change to the run of its attempt. */
final class ResourceController<T extends HasMetadata> {
  private final PodContext context;
  private final ResourceKind<T> kind;
  private final ClusterCache.Watch<T> watch;

  /** Only the loop uses this. */
  private final Map<ResourceKey, ResourceRun<T>> runs = new HashMap<>();

  ResourceController(PodContext context, ResourceKind<T> kind, LiveAttempts live) {
    this.context = context;
    this.kind = kind;
    watch =
        context
            .cache()
            .watch(kind.type(), tell(ResourceRun::onChanged), tell(ResourceRun::onRemoved));
    new ResourceSweeper<>(context, kind, live, this::withoutRun).sweepLater();
  }

  Uni<Void> synced(Consumer<String> waitingBecause) {
    return context.cache().synced(watch, waitingBecause);
  }

  AttemptRun start(Attempt attempt, Slot slot, RunObserver observer) {
    return open(attempt, slot, observer, ResourceRun::create);
  }

  AttemptRun find(Attempt attempt, Optional<ByteString> handle, RunObserver observer) {
    Consumer<ResourceRun<T>> adopt =
        run -> {
          run.inherit(handle);
          synced(reason -> {})
              .emitOn(context.loop())
              .subscribe()
              .with(synced -> run.adopt(cached(run.key())));
        };
    return open(attempt, context.capacity().occupy(attempt), observer, adopt);
  }

  private AttemptRun open(
      Attempt attempt, Slot slot, RunObserver observer, Consumer<ResourceRun<T>> begin) {
    var run =
        new ResourceRun<>(
            context, kind, attempt, slot, observer, closed -> runs.remove(closed.key(), closed));
    context
        .loop()
        .execute(
            () -> {
              runs.put(run.key(), run);
              begin.accept(run);
            });
    return run;
  }

  private Consumer<T> tell(BiConsumer<ResourceRun<T>, T> event) {
    return resource ->
        Optional.ofNullable(runs.get(ResourceKey.of(resource)))
            .ifPresent(run -> event.accept(run, resource));
  }

  private Optional<T> cached(ResourceKey key) {
    return Optional.ofNullable(watch.store().getByKey(key.toString()));
  }

  private List<T> withoutRun() {
    return watch.store().list().stream()
        .filter(resource -> !runs.containsKey(ResourceKey.of(resource)))
        .toList();
  }
}
