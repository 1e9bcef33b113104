package turboprop.gateway.runners.pod;

import flyteidl.core.TaskExecution.Phase;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.api.model.Pod;
import io.smallrye.mutiny.Uni;
import io.smallrye.mutiny.subscription.Cancellable;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import turboprop.gateway.core.runner.AttemptWait;
import turboprop.gateway.core.runner.HeldSlots;
import turboprop.gateway.core.runner.RunnerLoop;
import turboprop.gateway.core.runner.Slot;
import turboprop.gateway.core.task.Attempt;
import turboprop.gateway.core.task.AttemptFailure;
import turboprop.gateway.core.task.TaskReports;
import turboprop.gateway.runners.pod.kind.ResourceKind;
import turboprop.gateway.runners.pod.state.CreateRefusal;
import turboprop.v1.AttemptReport;

/** Creates one attempt's resource, and waits out full quotas and outages. Runs on the loop. */
final class ResourceCreation<T extends HasMetadata> {
  /** About eight seconds in all. */
  private static final int BRIEF_RETRIES = 7;

  private static final Duration USUAL_PREPARATION = Duration.ofSeconds(5);
  private static final AttemptReport PREPARING =
      TaskReports.progress(
          Phase.QUEUED,
          "Waiting for Kubernetes or the blob store, to set up the pod's namespace and files");

  /** A resource to create, and what its pod asks of a quota. */
  private record Manifest<T>(T resource, QuotaQueues.Demand demand) {}

  interface Listener<T> {
    /** The pod was created, now or earlier. Empty if the API server did not send it. */
    void exists(Optional<T> created);

    void waiting(AttemptReport progress);

    void failed(AttemptReport failure);
  }

  private final PodContext context;
  private final ResourceKind<T> kind;
  private final Attempt attempt;
  private final HeldSlots heldSlots;
  private final Listener<T> listener;
  private final Supplier<Uni<Pod>> preparation;

  private Cancellable step = RunnerLoop.NOTHING;
  private QuotaQueues.@Nullable Place place;
  private int outageRetries;
  private int briefRetries;
  private boolean cancelled;

  /** Complete unless a request to create the pod is under way. */
  private CompletableFuture<Void> answered = CompletableFuture.completedFuture(null);

  ResourceCreation(
      PodContext context,
      ResourceKind<T> kind,
      Attempt attempt,
      HeldSlots heldSlots,
      Listener<T> listener) {
    this(context, kind, attempt, heldSlots, listener, () -> context.preparer().prepare(attempt));
  }

  /** For a pod that is not the attempt's own, but queues with its deadline. */
  ResourceCreation(
      PodContext context,
      ResourceKind<T> kind,
      Attempt attempt,
      HeldSlots heldSlots,
      Listener<T> listener,
      Supplier<Uni<Pod>> preparation) {
    this.preparation = preparation;
    this.context = context;
    this.kind = kind;
    this.attempt = attempt;
    this.heldSlots = heldSlots;
    this.listener = listener;
  }

  void begin() {
    if (!cancelled) {
      Cancellable slow = context.loop().after(USUAL_PREPARATION, () -> listener.waiting(PREPARING));
      step =
          then(
              preparation.get().map(this::build).onTermination().invoke(slow::cancel),
              this::submitUnlessOthersWait);
    }
  }

  /**
   * Begins for an adopted attempt whose resource does not exist yet. It queues for a slot as a new
   * attempt does, since thousands may have been waiting for a quota.
   */
  void resume() {
    if (cancelled) {
      return;
    }
    heldSlots.releaseAll();
    AttemptWait wait =
        new AttemptWait() {
          @Override
          public void because(String reason) {
            listener.waiting(TaskReports.progress(Phase.QUEUED, reason));
          }

          @Override
          public void hold(Slot slot) {
            heldSlots.hold(slot);
          }
        };
    step = then(context.capacity().reserve(attempt, wait), slot -> begin());
  }

  /** Sends nothing more, and tells the listener nothing more. */
  void cancel() {
    cancelled = true;
    step.cancel();
    leaveLine();
  }

  /** Completes once what was sent has been answered. */
  Uni<Void> answered() {
    return Uni.createFrom().completionStage(() -> answered.copy());
  }

  private Manifest<T> build(Pod pod) {
    T resource = kind.build(attempt, pod);
    resource.setMetadata(pod.getMetadata());
    return new Manifest<>(resource, QuotaQueues.Demand.of(pod));
  }

  private void submitUnlessOthersWait(Manifest<T> manifest) {
    if (context.quotas().hasLine(manifest.demand())) {
      awaitQuota(
          manifest,
          TaskReports.progress(
              Phase.WAITING_FOR_RESOURCES,
              "Waiting behind other pods for room in a resource quota"));
    } else {
      submit(manifest);
    }
  }

  private void submit(Manifest<T> manifest) {
    answered = new CompletableFuture<>();
    context
        .api()
        .create(manifest.resource())
        .subscribe()
        .with(
            created -> onAnswer(() -> exists(Optional.of(created))),
            failure -> onAnswer(() -> refused(manifest, ApiServer.refusal(failure))));
  }

  private void onAnswer(Runnable next) {
    answered.complete(null);
    if (!cancelled) {
      next.run();
    }
  }

  private void refused(Manifest<T> manifest, CreateRefusal refusal) {
    switch (refusal.remedy()) {
      case ADOPT -> exists(Optional.empty());
      case AWAIT_QUOTA -> awaitQuota(manifest, refusal.report());
      case RETRY -> {
        listener.waiting(refusal.report());
        submitLater(manifest, outageRetries++);
      }
      case RETRY_BRIEFLY -> {
        if (briefRetries < BRIEF_RETRIES) {
          submitLater(manifest, briefRetries++);
        } else {
          fail(refusal.report());
        }
      }
      case NONE -> fail(refusal.report());
    }
  }

  private void submitLater(Manifest<T> manifest, int retries) {
    step = context.loop().after(PodTimers.backoff(retries), () -> submit(manifest));
  }

  /** Frees the slot while waiting, or one namespace with a full quota could hold every slot. */
  private void awaitQuota(Manifest<T> manifest, AttemptReport progress) {
    heldSlots.releaseAll();
    listener.waiting(progress);
    if (place != null) {
      place.refusedAgain();
      return;
    }
    Runnable turn =
        () -> step = then(context.capacity().reserve(attempt, heldSlots), slot -> submit(manifest));
    place =
        context
            .quotas()
            .join(manifest.demand(), attempt.acceptedAt().plus(attempt.queueingBudget()), turn);
  }

  private void exists(Optional<T> created) {
    leaveLine();
    listener.exists(created);
  }

  private void leaveLine() {
    if (place != null) {
      place.leave();
      place = null;
    }
  }

  private void fail(AttemptReport failure) {
    if (failure.getRecoverable()) {
      context.preparer().namespaces().invalidate(attempt);
    }
    listener.failed(failure);
  }

  private <R> Cancellable then(Uni<R> work, Consumer<R> next) {
    return work.emitOn(context.loop())
        .subscribe()
        .with(next, failure -> listener.failed(AttemptFailure.reportOf(failure)));
  }
}
