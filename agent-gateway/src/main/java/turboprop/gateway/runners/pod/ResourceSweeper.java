package turboprop.gateway.runners.pod;

import flyteidl.core.TaskExecution.Phase;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.smallrye.mutiny.Multi;
import io.smallrye.mutiny.Uni;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.function.Supplier;
import org.jboss.logging.Logger;
import turboprop.gateway.pod.spec.PodMetadata;
import turboprop.gateway.runners.pod.LiveAttempts.Address;
import turboprop.gateway.runners.pod.kind.ResourceKind;
import turboprop.gateway.runners.pod.kind.ResourceRetention;

/**
 * Removes pods whose time is up, and those that a gateway died too soon to release.
 *
 * <p>An attempt is committed before its pod is created. So if a pod is seen first, and its attempt
 * is then not in the database, that attempt has ended, whichever replica had it. Every replica can
 * therefore sweep all pods, and needs to know nothing of the others.
 */
record ResourceSweeper<T extends HasMetadata>(
    PodContext context, ResourceKind<T> kind, LiveAttempts live, Supplier<List<T>> unwatched) {
  private static final Logger LOG = Logger.getLogger(ResourceSweeper.class);
  private static final int BATCH = 500;

  void sweepLater() {
    context.loop().after(context.settings().sweepInterval(), this::sweep);
  }

  private void sweep() {
    Instant now = context.clock().instant();
    Multi.createFrom()
        .iterable(unwatched.get())
        .filter(
            resource ->
                hasFinalizer(resource)
                    || (!ResourceRetention.isKept(resource, now)
                        && !resource.isMarkedForDeletion()))
        .group()
        .intoLists()
        .of(BATCH)
        .onItem()
        .transformToMultiAndConcatenate(this::ended)
        .onItem()
        .transformToUniAndConcatenate(resource -> release(resource, now))
        .collect()
        .last()
        .onTermination()
        .invoke(this::sweepLater)
        .subscribe()
        .with(
            done -> {},
            cause -> LOG.warnf("Cannot tell which pods have been left behind: %s", cause));
  }

  private Multi<T> ended(List<T> resources) {
    return live.among(resources.stream().map(ResourceSweeper::address).toList())
        .onItem()
        .transformToMulti(
            running ->
                Multi.createFrom()
                    .iterable(resources)
                    .filter(resource -> !running.contains(address(resource))));
  }

  /** The result of a resource that was never released is unknown, so it is kept as if failed. */
  private Uni<Void> release(T resource, Instant now) {
    Optional<Instant> keepUntil =
        hasFinalizer(resource)
            ? context.settings().retention().keepUntil(kind, resource, Phase.FAILED, now)
            : Optional.empty();
    return context
        .api()
        .release(kind, resource, keepUntil)
        .onFailure()
        .invoke(
            cause ->
                LOG.warnf(
                    "Cannot remove pod %s: %s", ResourceKey.of(resource), ApiServer.message(cause)))
        .onFailure()
        .recoverWithNull();
  }

  private static boolean hasFinalizer(HasMetadata resource) {
    return resource.hasFinalizer(PodMetadata.FINALIZER);
  }

  private static Address address(HasMetadata resource) {
    return new Address(
        PodMetadata.annotation(resource, PodMetadata.EXECUTION).orElse(""),
        PodMetadata.annotation(resource, PodMetadata.ATTEMPT).orElse(""));
  }
}
