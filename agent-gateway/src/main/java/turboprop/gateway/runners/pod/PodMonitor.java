package turboprop.gateway.runners.pod;

import static java.util.Objects.requireNonNullElse;

import io.fabric8.kubernetes.api.model.Event;
import io.fabric8.kubernetes.api.model.Pod;
import io.smallrye.mutiny.Uni;
import io.smallrye.mutiny.subscription.Cancellable;
import java.time.Duration;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import turboprop.gateway.core.runner.RunnerLoop;
import turboprop.gateway.runners.pod.state.ContainerStates;
import turboprop.gateway.runners.pod.state.NodeHealth;
import turboprop.gateway.runners.pod.state.PodLoss;
import turboprop.gateway.runners.pod.state.PodObservations;

/**
 * Learns what one pod's own status cannot say: that its node is lost, and why and since when it is
 * held up. It runs on the loop, and never calls back from within one of its methods.
 */
final class PodMonitor {
  private static final Duration RECHECK_INTERVAL = Duration.ofSeconds(5);

  private final PodContext context;
  private final Runnable onChange;

  private @Nullable Pod pod;
  private @Nullable Cancellable nodeListener;
  private @Nullable Cancellable warningListener;
  private Cancellable check = RunnerLoop.NOTHING;
  private Optional<PodLoss> outlook = Optional.empty();
  private Optional<String> lost = Optional.empty();
  private PodObservations seen = PodObservations.NONE;

  PodMonitor(PodContext context, Runnable onChange) {
    this.context = context;
    this.onChange = onChange;
  }

  void observe(Pod current) {
    pod = current;
    seen = seen.withState(current, context.clock().instant());
    if (nodeListener == null && !node(current).isEmpty()) {
      nodeListener = context.nodes().listen(node(current), this::onNodeChanged);
    }
    if (!ContainerStates.isBeingSetUp(current)) {
      stopWarnings();
    } else if (warningListener == null) {
      warningListener = context.warnings().listen(current, this::onWarning);
    }
    plan(current);
  }

  /** When the pod will be given up, if its node is away or it is being deleted. */
  Optional<PodLoss> outlook() {
    return outlook;
  }

  /** Why the pod has been given up, if it has. */
  Optional<String> lost() {
    return lost;
  }

  PodObservations seen() {
    return seen;
  }

  void close() {
    check.cancel();
    stopWarnings();
    if (nodeListener != null) {
      nodeListener.cancel();
    }
  }

  private void onNodeChanged() {
    if (pod != null) {
      plan(pod);
      onChange.run();
    }
  }

  private void onWarning(Event latest) {
    seen = seen.withWarning(Optional.of(latest));
    onChange.run();
  }

  private void stopWarnings() {
    if (warningListener != null) {
      warningListener.cancel();
    }
    warningListener = null;
    seen = seen.withWarning(Optional.empty());
  }

  private void plan(Pod current) {
    check.cancel();
    outlook = loss(current, context.nodes().health(node(current)));
    if (outlook.isPresent() && lost.isEmpty()) {
      PodLoss loss = outlook.get();
      Duration left = Duration.between(context.clock().instant(), loss.at());
      check =
          context.loop().after(left.isNegative() ? Duration.ZERO : left, () -> confirm(current));
    }
  }

  /** The caches fall behind in an outage of the API server, so they alone give up no pod. */
  private void confirm(Pod cached) {
    Uni<Optional<PodLoss>> fresh =
        Uni.combine()
            .all()
            .unis(
                context.api().find(Pod.class, ResourceKey.of(cached)),
                context.api().nodeHealth(node(cached)))
            .with((found, health) -> loss(found.orElse(cached), health));
    check =
        fresh
            .onFailure()
            .recoverWithItem(Optional.empty())
            .subscribe()
            .with(
                loss -> {
                  lost = loss.filter(it -> it.isDue(context.clock().instant())).map(PodLoss::cause);
                  if (lost.isPresent()) {
                    onChange.run();
                  } else {
                    check = context.loop().after(RECHECK_INTERVAL, () -> confirm(cached));
                  }
                });
  }

  private Optional<PodLoss> loss(Pod current, NodeHealth health) {
    return PodLoss.of(current, health, context.settings().lostNodeTimeout());
  }

  private static String node(Pod pod) {
    return requireNonNullElse(pod.getSpec().getNodeName(), "");
  }
}
