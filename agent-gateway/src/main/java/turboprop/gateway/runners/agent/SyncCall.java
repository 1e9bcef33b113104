package turboprop.gateway.runners.agent;

import io.smallrye.mutiny.subscription.Cancellable;
import turboprop.gateway.core.runner.AttemptRun;
import turboprop.gateway.core.runner.RunObserver;
import turboprop.gateway.core.runner.RunnerLoop;
import turboprop.gateway.core.runner.Slot;
import turboprop.gateway.core.task.Attempt;
import turboprop.gateway.core.task.AttemptFailure;
import turboprop.gateway.core.task.TaskReports;
import turboprop.gateway.runners.agent.client.AgentReplies;
import turboprop.gateway.runners.agent.client.CallFailure;
import turboprop.gateway.runners.agent.deployment.Deployment;
import turboprop.v1.AttemptReport;

/** An attempt that is one ExecuteTaskSync call. Its state belongs to the deployment's thread. */
final class SyncCall implements AttemptRun {
  private final Deployment agent;
  private final Slot slot;
  private final RunObserver observer;
  private Cancellable call = RunnerLoop.NOTHING;
  private boolean over;

  SyncCall(Deployment agent, Slot slot, RunObserver observer) {
    this.agent = agent;
    this.slot = slot;
    this.observer = observer;
  }

  AttemptRun start(Attempt attempt, AgentPayloads payloads) {
    agent.loop.execute(() -> send(attempt, payloads));
    return this;
  }

  /** Cancelling the call is all the stop that the protocol has. */
  @Override
  public void stop() {
    agent.loop.execute(
        () -> {
          call.cancel();
          finish(TaskReports.aborted());
        });
  }

  /** Cancels the call, since no other gateway can adopt it and the attempt will fail. */
  @Override
  public void detach() {
    agent.loop.execute(
        () -> {
          over = true;
          call.cancel();
          slot.release();
        });
  }

  private void send(Attempt attempt, AgentPayloads payloads) {
    String type = attempt.template().getType();
    var report =
        agent
            .loop
            .bring(payloads.request(attempt))
            .chain(agent.channel::execute)
            .chain(
                resource ->
                    payloads.conclude(
                        attempt, resource, AgentReplies.ofSync(resource, agent.label)));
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
      return AgentReplies.ofFailedStart(failedCall, agent.label, type);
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
