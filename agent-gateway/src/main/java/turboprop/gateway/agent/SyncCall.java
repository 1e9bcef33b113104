package turboprop.gateway.agent;

import io.smallrye.mutiny.subscription.Cancellable;
import turboprop.gateway.runner.Observer;
import turboprop.gateway.runner.Run;
import turboprop.gateway.runner.Slot;
import turboprop.gateway.task.Attempt;
import turboprop.gateway.task.AttemptFailure;
import turboprop.gateway.task.Reports;
import turboprop.v1.AttemptReport;

/** An attempt that is one ExecuteTaskSync call. Its state belongs to the deployment's thread. */
final class SyncCall implements Run {
  private final Deployment agent;
  private final Slot slot;
  private final Observer observer;
  private Cancellable call = Loop.NOTHING;
  private boolean over;

  SyncCall(Deployment agent, Slot slot, Observer observer) {
    this.agent = agent;
    this.slot = slot;
    this.observer = observer;
  }

  Run start(Attempt attempt, Payloads payloads) {
    agent.loop.execute(() -> send(attempt, payloads));
    return this;
  }

  /** Cancelling the call is all the stop that the protocol has. */
  @Override
  public void stop() {
    agent.loop.execute(
        () -> {
          call.cancel();
          finish(Reports.aborted());
        });
  }

  /** Nobody can take up the call, and its attempt will be failed, so it is cancelled. */
  @Override
  public void detach() {
    agent.loop.execute(
        () -> {
          over = true;
          call.cancel();
          slot.release();
        });
  }

  private void send(Attempt attempt, Payloads payloads) {
    String type = attempt.template().getType();
    var report =
        agent
            .loop
            .bring(payloads.request(attempt))
            .chain(agent.channel::execute)
            .chain(
                resource ->
                    payloads.conclude(attempt, resource, Verdicts.ofSync(resource, agent.label)));
    call =
        agent
            .loop
            .bring(report)
            .subscribe()
            .with(this::finish, failure -> finish(reportOf(failure, type)));
  }

  private AttemptReport reportOf(Throwable failure, String type) {
    if (failure instanceof CallFailure failedCall) {
      agent.monitor.callFailed(failedCall);
      return Verdicts.ofFailedStart(failedCall, agent.label, type);
    }
    return AttemptFailure.reportOf(failure);
  }

  private void finish(AttemptReport report) {
    if (!over) {
      over = true;
      observer.report(report);
      slot.release();
    }
  }
}
