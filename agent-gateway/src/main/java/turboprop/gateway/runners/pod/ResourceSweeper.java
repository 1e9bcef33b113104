package turboprop.gateway.runners.pod;

import flyteidl.core.TaskExecution.Phase;
import io.fabric8.kubernetes.api.model.Pod;
import io.smallrye.mutiny.Multi;
import io.smallrye.mutiny.Uni;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.function.Supplier;
import org.jboss.logging.Logger;
import turboprop.gateway.pod.spec.PodMetadata;
import turboprop.gateway.runners.pod.LiveAttempts.Address;
import turboprop.gateway.runners.pod.kind.ResourceRetention;

/**
 * Removes pods whose time is up, and those that a gateway died too soon to release.
 *
 * <p>An attempt is committed before its pod is created. So if a pod is seen first, and its attempt
 * is then not in the database, that attempt has ended, whichever replica had it. Every replica can
 * therefore sweep all pods, and needs to know nothing of the others.
 */
final class ResourceSweeper {
  private static final Logger LOG = Logger.getLogger(ResourceSweeper.class);
  private static final int BATCH = 500;

  private final PodContext host;
  private final LiveAttempts live;
  private final Supplier<List<Pod>> unwatched;

  ResourceSweeper(PodContext host, LiveAttempts live, Supplier<List<Pod>> unwatched) {
    this.host = host;
    this.live = live;
    this.unwatched = unwatched;
  }

  void sweepLater() {
    host.loop().after(host.settings().sweepInterval(), this::sweep);
  }

  private void sweep() {
    Instant now = host.clock().instant();
    Multi.createFrom()
        .iterable(unwatched.get())
        .filter(
            pod ->
                isHeld(pod)
                    || (!ResourceRetention.isKept(pod, now)
                        && pod.getMetadata().getDeletionTimestamp() == null))
        .group()
        .intoLists()
        .of(BATCH)
        .onItem()
        .transformToMultiAndConcatenate(this::ended)
        .onItem()
        .transformToUniAndConcatenate(pod -> release(pod, now))
        .collect()
        .last()
        .onTermination()
        .invoke(this::sweepLater)
        .subscribe()
        .with(
            done -> {},
            cause -> LOG.warnf("Cannot tell which pods have been left behind: %s", cause));
  }

  private Multi<Pod> ended(List<Pod> pods) {
    return live.among(pods.stream().map(ResourceSweeper::address).toList())
        .onItem()
        .transformToMulti(
            running ->
                Multi.createFrom().iterable(pods).filter(pod -> !running.contains(address(pod))));
  }

  /** How an orphan's attempt ended is not known, so its pod is kept as if it had failed. */
  private Uni<Void> release(Pod pod, Instant now) {
    Optional<Instant> keepUntil =
        isHeld(pod)
            ? host.settings().retention().keepUntil(pod, Phase.FAILED, now)
            : Optional.empty();
    return host.api()
        .release(pod, keepUntil)
        .onFailure()
        .invoke(
            cause ->
                LOG.warnf(
                    "Cannot remove pod %s: %s", ResourceKey.of(pod), ApiServer.message(cause)))
        .onFailure()
        .recoverWithNull();
  }

  private static boolean isHeld(Pod pod) {
    return pod.hasFinalizer(PodMetadata.FINALIZER);
  }

  private static Address address(Pod pod) {
    return new Address(
        PodMetadata.annotation(pod, PodMetadata.EXECUTION).orElse(""),
        PodMetadata.annotation(pod, PodMetadata.ATTEMPT).orElse(""));
  }
}
