package turboprop.gateway.runners.pod;

import com.google.common.collect.LinkedHashMultimap;
import com.google.common.collect.SetMultimap;
import io.fabric8.kubernetes.api.model.Pod;
import io.smallrye.mutiny.Multi;
import io.smallrye.mutiny.Uni;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jboss.logging.Logger;
import turboprop.gateway.core.task.Attempt;
import turboprop.gateway.pod.spec.PodMetadata;
import turboprop.gateway.runners.pod.kind.PodKind;
import turboprop.gateway.runners.pod.state.ContainerStates;
import turboprop.gateway.runners.pod.warm.WorkerCluster;
import turboprop.gateway.runners.pod.warm.WorkerCluster.WatchedPod;
import turboprop.gateway.runners.pod.warm.rules.TaskEnding;

/**
 * Watches the warm pods of all replicas, and removes those that have ended with no attempt left in
 * them. They have an installation label of their own, so that no sweep takes them for an attempt's.
 */
final class WarmCluster implements WorkerCluster {
  /** On a warm pod: until when another replica wants room in the namespace's quota. */
  static final String QUOTA_WANTED = "turboprop.io/quota-wanted-until";

  private static final Logger LOG = Logger.getLogger(WarmCluster.class);
  private static final Duration QUOTA_REQUEST_TIME = Duration.ofSeconds(10);
  private static final Duration QUOTA_REQUEST_INTERVAL = Duration.ofSeconds(1);
  private static final Duration SWEEP_INTERVAL = Duration.ofSeconds(5);

  /** Well after its own replica would have given up on a pod that does not start. */
  private static final Duration LONGEST_START = Duration.ofMinutes(10);

  private final PodContext context;
  private final PodKind kind;
  private final LiveAttempts live;
  private final String installation;
  private final ClusterCache.Watch<Pod> watch;
  private final SetMultimap<ResourceKey, SharedPod> watched = LinkedHashMultimap.create();

  WarmCluster(PodContext context, LiveAttempts live, String cluster, String installation) {
    this.context = context;
    this.kind = new PodKind(context.settings().states());
    this.live = live;
    this.installation = installation;
    watch =
        context
            .cache()
            .watch(
                Pod.class,
                Map.of(PodMetadata.CLUSTER, cluster, PodMetadata.WARM_INSTALLATION, installation),
                tell(SharedPod::onChanged),
                tell(SharedPod::onRemoved));
    context.loop().after(SWEEP_INTERVAL, this::sweep);
    context.loop().after(QUOTA_REQUEST_INTERVAL, this::requestQuotas);
  }

  private static boolean isQuotaWanted(Pod pod, Instant now) {
    return PodMetadata.time(pod, QUOTA_WANTED).filter(now::isBefore).isPresent();
  }

  @Override
  public Uni<Pod> describe(Attempt attempt) {
    return context.preparer().describe(attempt);
  }

  @Override
  public Uni<Pod> prepare(Attempt attempt) {
    return context.preparer().prepare(attempt);
  }

  @Override
  public WatchedPod create(Attempt attempt, Pod pod, Runnable onChange) {
    pod.getMetadata().getLabels().remove(PodMetadata.INSTALLATION);
    pod.getMetadata().getLabels().put(PodMetadata.WARM_INSTALLATION, installation);
    SharedPod shared = open(ResourceKey.of(pod), onChange);
    shared.create(attempt, pod);
    return shared;
  }

  @Override
  public WatchedPod adopt(Attempt attempt, String name, Runnable onChange) {
    SharedPod shared = open(new ResourceKey(PodMetadata.namespace(attempt), name), onChange);
    shared.adopt(attempt);
    return shared;
  }

  @Override
  public int waitingForSlots() {
    return context.capacity().usage().getWaiting();
  }

  @Override
  public int waitingForQuota(String namespace) {
    return context.quotas().waiting().getOrDefault(namespace, 0);
  }

  private SharedPod open(ResourceKey key, Runnable onChange) {
    var shared = new SharedPod(context, kind, key, onChange, it -> watched.remove(key, it));
    watched.put(key, shared);
    return shared;
  }

  private Consumer<Pod> tell(BiConsumer<SharedPod, Pod> event) {
    return pod ->
        List.copyOf(watched.get(ResourceKey.of(pod))).forEach(it -> event.accept(it, pod));
  }

  /** Only a pod's own replica knows whether it is idle, so the others ask on the pod. */
  private void requestQuotas() {
    Set<String> namespaces = context.quotas().waiting().keySet();
    Instant now = context.clock().instant();
    Uni<Void> requests =
        namespaces.isEmpty()
            ? Uni.createFrom().voidItem()
            : forEach(
                others()
                    .filter(pod -> namespaces.contains(pod.getMetadata().getNamespace()))
                    .filter(pod -> !pod.isMarkedForDeletion() && !isQuotaWanted(pod, now))
                    .toList(),
                pod ->
                    context
                        .api()
                        .annotate(pod, QUOTA_WANTED, now.plus(QUOTA_REQUEST_TIME).toString()));
    requests
        .subscribe()
        .with(done -> context.loop().after(QUOTA_REQUEST_INTERVAL, this::requestQuotas));
  }

  /** The finalizer keeps a pod, and the results in it, until its last attempt is committed. */
  private void sweep() {
    List<Pod> ended = others().filter(this::isOfNoUse).toList();
    Uni<Set<String>> needed =
        ended.isEmpty()
            ? Uni.createFrom().item(Set.of())
            : live.podsInUse(ended.stream().map(pod -> pod.getMetadata().getName()).toList());
    needed
        .chain(
            names ->
                forEach(
                    ended.stream()
                        .filter(it -> !names.contains(it.getMetadata().getName()))
                        .toList(),
                    pod -> context.api().release(kind, pod, Optional.empty())))
        .onTermination()
        .invoke(() -> context.loop().after(SWEEP_INTERVAL, this::sweep))
        .subscribe()
        .with(done -> {}, cause -> LOG.warnf("Cannot tell which warm pods are in use: %s", cause));
  }

  private boolean isOfNoUse(Pod pod) {
    if (pod.isMarkedForDeletion()) {
      return pod.hasFinalizer(PodMetadata.FINALIZER);
    }
    Instant createdAt = Instant.parse(pod.getMetadata().getCreationTimestamp());
    return kind.hasStopped(pod)
        || TaskEnding.termination(pod).isPresent()
        || (!ContainerStates.primaryHasStarted(pod)
            && context.clock().instant().isAfter(createdAt.plus(LONGEST_START)));
  }

  private Stream<Pod> others() {
    return watch.store().list().stream().filter(pod -> !watched.containsKey(ResourceKey.of(pod)));
  }

  /** One after another. It never fails, since the next round tries again. */
  private static Uni<Void> forEach(List<Pod> pods, Function<Pod, Uni<Void>> request) {
    return Multi.createFrom()
        .iterable(pods)
        .onItem()
        .transformToUniAndConcatenate(
            pod ->
                request
                    .apply(pod)
                    .onFailure()
                    .invoke(
                        cause ->
                            LOG.warnf(
                                "Cannot change pod %s: %s",
                                ResourceKey.of(pod), ApiServer.message(cause)))
                    .onFailure()
                    .recoverWithNull())
        .collect()
        .last();
  }
}
