package turboprop.gateway.runners.pod;

import flyteidl.core.TaskExecution.Phase;
import io.fabric8.kubernetes.api.model.Pod;
import io.smallrye.mutiny.Uni;
import io.smallrye.mutiny.subscription.Cancellable;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import turboprop.gateway.core.runner.AttemptWait;
import turboprop.gateway.core.runner.HeldSlots;
import turboprop.gateway.core.runner.RunnerLoop;
import turboprop.gateway.core.runner.Slot;
import turboprop.gateway.core.task.Attempt;
import turboprop.gateway.core.task.AttemptFailure;
import turboprop.gateway.core.task.TaskReports;
import turboprop.gateway.runners.pod.state.CreateRefusal;
import turboprop.v1.AttemptReport;

/** Gets one attempt's pod created, waiting out quotas and outages. It runs on the loop. */
final class ResourceCreation {
  /** About eight seconds in all. */
  private static final int BRIEF_RETRIES = 7;

  private static final Duration USUAL_PREPARATION = Duration.ofSeconds(5);
  private static final AttemptReport PREPARING =
      TaskReports.progress(
          Phase.QUEUED,
          "Waiting for Kubernetes or the blob store, to set up the pod's namespace and files");

  interface Listener {
    /** The pod was created, now or earlier. Empty if the API server did not send it. */
    void exists(Optional<Pod> pod);

    void waiting(AttemptReport progress);

    void failed(AttemptReport failure);
  }

  private final PodContext host;
  private final Attempt attempt;
  private final HeldSlots seat;
  private final Listener listener;

  private Cancellable step = RunnerLoop.NOTHING;
  private QuotaQueues.@Nullable Place place;
  private int outageRetries;
  private int briefRetries;
  private boolean cancelled;

  /** Complete unless a request to create the pod is under way. */
  private CompletableFuture<Void> answered = CompletableFuture.completedFuture(null);

  ResourceCreation(PodContext host, Attempt attempt, HeldSlots seat, Listener listener) {
    this.host = host;
    this.attempt = attempt;
    this.seat = seat;
    this.listener = listener;
  }

  void begin() {
    if (!cancelled) {
      Cancellable slow = host.loop().after(USUAL_PREPARATION, () -> listener.waiting(PREPARING));
      step =
          then(
              host.blueprints().prepare(attempt).onTermination().invoke(slow::cancel),
              this::submitUnlessOthersWait);
    }
  }

  /**
   * Begins for an attempt that was taken over without a pod. Its slot was only presumed, and
   * thousands may have been waiting for a quota, so it queues as a new attempt does.
   */
  void resume() {
    if (cancelled) {
      return;
    }
    seat.vacate();
    AttemptWait wait =
        new AttemptWait() {
          @Override
          public void because(String reason) {
            listener.waiting(TaskReports.progress(Phase.QUEUED, reason));
          }

          @Override
          public void hold(Slot slot) {
            seat.hold(slot);
          }
        };
    step = then(host.capacity().reserve(attempt, wait), slot -> begin());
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

  private void submitUnlessOthersWait(Pod pod) {
    if (host.quotas().hasLine(QuotaQueues.Demand.of(pod))) {
      awaitQuota(
          pod,
          TaskReports.progress(
              Phase.WAITING_FOR_RESOURCES,
              "Waiting behind other pods for room in a resource quota"));
    } else {
      submit(pod);
    }
  }

  private void submit(Pod pod) {
    answered = new CompletableFuture<>();
    host.api()
        .create(pod)
        .subscribe()
        .with(
            created -> onAnswer(() -> exists(Optional.of(created))),
            failure -> onAnswer(() -> refused(pod, ApiServer.refusal(failure))));
  }

  private void onAnswer(Runnable next) {
    answered.complete(null);
    if (!cancelled) {
      next.run();
    }
  }

  private void refused(Pod pod, CreateRefusal refusal) {
    switch (refusal.remedy()) {
      case ADOPT -> exists(Optional.empty());
      case AWAIT_QUOTA -> awaitQuota(pod, refusal.report());
      case RETRY -> {
        listener.waiting(refusal.report());
        submitLater(pod, outageRetries++);
      }
      case RETRY_BRIEFLY -> {
        if (briefRetries < BRIEF_RETRIES) {
          submitLater(pod, briefRetries++);
        } else {
          fail(refusal.report());
        }
      }
      case NONE -> fail(refusal.report());
    }
  }

  private void submitLater(Pod pod, int retries) {
    step = host.loop().after(PodTimers.backoff(retries), () -> submit(pod));
  }

  /** The slot is given up, or one full namespace could come to hold them all. */
  private void awaitQuota(Pod pod, AttemptReport progress) {
    seat.vacate();
    listener.waiting(progress);
    if (place != null) {
      place.refusedAgain();
      return;
    }
    Runnable turn = () -> step = then(host.capacity().reserve(attempt, seat), slot -> submit(pod));
    place =
        host.quotas()
            .join(
                QuotaQueues.Demand.of(pod),
                attempt.acceptedAt().plus(attempt.queueingBudget()),
                turn);
  }

  private void exists(Optional<Pod> pod) {
    leaveLine();
    listener.exists(pod);
  }

  private void leaveLine() {
    if (place != null) {
      place.leave();
      place = null;
    }
  }

  private void fail(AttemptReport failure) {
    if (failure.getRecoverable()) {
      host.blueprints().namespaces().distrust(attempt);
    }
    listener.failed(failure);
  }

  private <T> Cancellable then(Uni<T> work, Consumer<T> next) {
    return work.emitOn(host.loop())
        .subscribe()
        .with(next, failure -> listener.failed(AttemptFailure.reportOf(failure)));
  }
}
