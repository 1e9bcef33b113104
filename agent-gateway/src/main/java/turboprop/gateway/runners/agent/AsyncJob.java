package turboprop.gateway.runners.agent;

import com.google.protobuf.ByteString;
import flyteidl.admin.CreateTaskRequest;
import flyteidl.admin.Resource;
import flyteidl.core.TaskExecution.Phase;
import io.smallrye.mutiny.Uni;
import io.smallrye.mutiny.subscription.Cancellable;
import java.time.Duration;
import java.util.concurrent.ThreadLocalRandom;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jboss.logging.Logger;
import turboprop.gateway.core.runner.AttemptRun;
import turboprop.gateway.core.runner.RunObserver;
import turboprop.gateway.core.runner.RunnerLoop;
import turboprop.gateway.core.runner.Slot;
import turboprop.gateway.core.task.Attempt;
import turboprop.gateway.core.task.AttemptFailure;
import turboprop.gateway.core.task.TaskReports;
import turboprop.gateway.runners.agent.client.AgentReplies;
import turboprop.gateway.runners.agent.client.AgentRequests;
import turboprop.gateway.runners.agent.client.CallFailure;
import turboprop.gateway.runners.agent.deployment.CallQueue;
import turboprop.gateway.runners.agent.deployment.Deployment;
import turboprop.runtime.telemetry.ExecutionLog;
import turboprop.v1.AgentDeployment;
import turboprop.v1.AttemptReport;

/**
 * An attempt that is a job on an agent: created once, polled until it ends, and deleted only if it
 * must stop before then. Its state belongs to the deployment's thread.
 */
final class AsyncJob implements AttemptRun {
  private static final Logger LOG = Logger.getLogger(AsyncJob.class);
  private static final int MAX_HANDLE_BYTES = 1 << 20;
  private static final int ORPHAN_TRIES = 20;

  private enum Stage {
    /** Gathering the request. The agent knows nothing yet. */
    PREPARING,
    CREATING,
    /** Asked to stop during Create, whose reply is needed in order to delete the job. */
    CREATING_TO_STOP,
    POLLING,
    /** The job has ended, and its outputs are being stored. */
    CONCLUDING,
    /** Failed while the job may still exist. The gateway will ask for the stop. */
    GIVEN_UP,
    DELETING,
    OVER
  }

  private final Deployment agent;
  private final AgentPayloads payloads;
  private final Attempt attempt;
  private final RunObserver observer;
  private final PollSchedule schedule;

  private Stage stage = Stage.PREPARING;
  private ByteString handle = ByteString.EMPTY;
  private Phase phase = Phase.QUEUED;
  private boolean jobHasEnded;

  /** The job may have ended since the last poll, and no Delete can have reached the agent yet. */
  private boolean mayHaveEnded;

  /** The pending step: a timer, a queued call, or a read or write of files. */
  private Cancellable next = RunnerLoop.NOTHING;

  AsyncJob(Deployment agent, AgentPayloads payloads, Attempt attempt, RunObserver observer) {
    this.agent = agent;
    this.payloads = payloads;
    this.attempt = AgentRequests.slimmed(attempt);
    this.observer = observer;
    this.schedule = new PollSchedule(agent.plugin, agent.limits.outageLimit());
    agent.jobs.incrementAndGet();
  }

  AttemptRun create(Attempt whole, Slot slot) {
    agent.loop.execute(
        () -> {
          Cancellable preparing =
              agent
                  .loop
                  .bring(payloads.request(whole))
                  .onFailure()
                  .invoke(slot::release)
                  .onCancellation()
                  .invoke(slot::release)
                  .subscribe()
                  .with(
                      request -> send(request, slot),
                      failure -> finish(AttemptFailure.reportOf(failure)));
          if (stage == Stage.PREPARING) {
            next = preparing;
          }
        });
    return this;
  }

  AttemptRun resume(ByteString stored) {
    agent.loop.execute(
        () -> {
          handle = stored;
          startPolling();
        });
    return this;
  }

  @Override
  public void stop() {
    agent.loop.execute(
        () -> {
          switch (stage) {
            case PREPARING -> finish(TaskReports.aborted());
            case CREATING -> stage = Stage.CREATING_TO_STOP;
            case POLLING -> {
              mayHaveEnded = true;
              startDeleting();
            }
            case GIVEN_UP -> startDeleting();
            case CREATING_TO_STOP, CONCLUDING, DELETING, OVER -> {}
          }
        });
  }

  @Override
  public void detach() {
    agent.loop.execute(this::end);
  }

  @Override
  public void discard() {
    agent.loop.execute(
        () -> {
          end();
          if (!jobHasEnded) {
            deleteOrphan(ORPHAN_TRIES);
          }
        });
  }

  private void send(CreateTaskRequest request, Slot slot) {
    stage = Stage.CREATING;
    next = RunnerLoop.NOTHING;
    agent
        .channel
        .create(request)
        .onTermination()
        .invoke(slot::release)
        .subscribe()
        .with(reply -> created(reply.getResourceMeta()), this::notCreated);
  }

  private void created(ByteString resourceMeta) {
    handle = resourceMeta;
    if (stage == Stage.OVER) {
      deleteOrphan(ORPHAN_TRIES);
    } else if (handle.size() > MAX_HANDLE_BYTES) {
      String message = "Agent '%s' returned a resource_meta of %d bytes, over the limit of %d";
      observer.giveUp(
          TaskReports.permanentUserFailure(
              "AgentBadReply", message.formatted(agent.label, handle.size(), MAX_HANDLE_BYTES)));
      startDeleting();
    } else if (stage == Stage.CREATING_TO_STOP) {
      observer.created(handle);
      startDeleting();
    } else {
      observer.created(handle);
      startPolling();
    }
  }

  private void notCreated(Throwable failure) {
    if (!(failure instanceof CallFailure failedCall)) {
      finish(AttemptFailure.reportOf(failure));
      return;
    }
    agent.monitor.callFailed(failedCall);
    finish(
        stage == Stage.CREATING_TO_STOP
            ? TaskReports.aborted().toBuilder()
                .setStopUnconfirmed(AgentReplies.mayHaveStarted(failedCall))
                .build()
            : AgentReplies.ofFailedStart(failedCall, agent.label, attempt.template().getType()));
  }

  /** The attempt's new owner will never learn this handle, so nobody else can end the job. */
  private void deleteOrphan(int triesLeft) {
    agent.deletes.add(
        () ->
            deleteCall()
                .onFailure()
                .invoke(failure -> orphanNotDeleted(failure, triesLeft - 1))
                .onFailure()
                .recoverWithNull());
  }

  private void orphanNotDeleted(Throwable failure, int triesLeft) {
    if (triesLeft > 0 && failure instanceof CallFailure failedCall && failedCall.isOutage()) {
      next = agent.loop.after(schedule.afterFailedDelete(), () -> deleteOrphan(triesLeft));
    } else {
      ExecutionLog.about(
          attempt.execution(),
          () ->
              LOG.warnf(
                  "Left a job of %s on agent '%s': %s",
                  attempt, agent.label, failure.getMessage()));
    }
  }

  private void startPolling() {
    stage = Stage.POLLING;
    next = agent.polls.add(this::poll);
  }

  private Uni<?> poll() {
    if (stage != Stage.POLLING) {
      return Uni.createFrom().voidItem();
    }
    if (agent.monitor.health().state() == AgentDeployment.State.UNREACHABLE) {
      agentAway();
      return Uni.createFrom().voidItem();
    }
    return handling(get().invoke(this::polled), this::notPolled);
  }

  private static Uni<?> handling(Uni<?> call, Consumer<CallFailure> failed) {
    return call.onFailure(CallFailure.class)
        .invoke(failed)
        .onFailure(CallFailure.class)
        .recoverWithNull();
  }

  private Uni<?> deleteCall() {
    return agent.channel.delete(AgentRequests.delete(attempt.template(), handle));
  }

  private Uni<Resource> get() {
    return agent.channel.get(
        AgentRequests.get(attempt.template(), handle, payloads.outputPrefix(attempt)));
  }

  private void polled(Resource resource) {
    if (stage != Stage.POLLING) {
      return;
    }
    AttemptReport result = AgentReplies.of(resource);
    if (TaskReports.isFinal(result)) {
      conclude(resource, result);
    } else {
      phase = result.getPhase();
      observer.report(result);
      pollAfter(schedule.afterAnswer());
    }
  }

  private void conclude(Resource resource, AttemptReport result) {
    stage = Stage.CONCLUDING;
    jobHasEnded = true;
    next =
        agent
            .loop
            .bring(payloads.conclude(attempt, resource, result))
            .subscribe()
            .with(this::finish);
  }

  private void notPolled(CallFailure failure) {
    agent.monitor.callFailed(failure);
    if (stage != Stage.POLLING) {
      return;
    }
    if (failure.isOutage()) {
      agentAway();
      return;
    }
    String message =
        "Cannot get the job's state from agent '%s': %s".formatted(agent.label, failure.summary());
    schedule
        .afterError()
        .ifPresentOrElse(
            this::pollAfter,
            () -> giveUp(TaskReports.retryableSystemFailure("AgentPollFailed", message)));
  }

  /** Giving up on an absent agent is permanent, since a retry could run beside the job. */
  private void agentAway() {
    observer.report(TaskReports.progress(phase, agent.absence()));
    String message =
        "Agent '%s' has not answered about the job for longer than turboprop.agents.outageLimit. The job may still exist";
    schedule
        .afterSilence(System.nanoTime())
        .ifPresentOrElse(
            this::pollAfter,
            () ->
                giveUp(
                    TaskReports.permanentSystemFailure(
                        AgentReplies.UNAVAILABLE, message.formatted(agent.label))));
  }

  private void giveUp(AttemptReport failure) {
    stage = Stage.GIVEN_UP;
    observer.giveUp(failure);
  }

  private void startDeleting() {
    next.cancel();
    stage = Stage.DELETING;
    next = agent.deletes.add(this::delete);
  }

  /** A job that ended before its stop keeps its result, so the agent is asked about it first. */
  private Uni<?> delete() {
    if (stage != Stage.DELETING || !mayHaveEnded) {
      return sendDelete();
    }
    return get()
        .invoke(this::checkedBeforeDelete)
        .onFailure(CallFailure.class)
        .recoverWithNull()
        .chain(this::sendDelete);
  }

  private void checkedBeforeDelete(Resource resource) {
    AttemptReport result = AgentReplies.of(resource);
    if (stage == Stage.DELETING && TaskReports.isFinal(result) && !result.getAbortedElsewhere()) {
      conclude(resource, result);
    }
  }

  private Uni<?> sendDelete() {
    if (stage != Stage.DELETING) {
      return Uni.createFrom().voidItem();
    }
    return handling(deleteCall().invoke(() -> finish(TaskReports.aborted())), this::notDeleted);
  }

  private void notDeleted(CallFailure failure) {
    mayHaveEnded &= failure.isOutage() && !AgentReplies.mayHaveStarted(failure);
    agent.monitor.callFailed(failure);
    if (AgentReplies.saysJobIsGone(
        failure, agent.monitor.health().types(), attempt.template().getType())) {
      finish(TaskReports.aborted());
    } else if (stage == Stage.DELETING) {
      later(schedule.afterFailedDelete(), Stage.DELETING, agent.deletes, this::delete);
    }
  }

  private void pollAfter(Duration pause) {
    later(pause, Stage.POLLING, agent.polls, this::poll);
  }

  /** Waits a random 80 to 100% of the pause, so that jobs do not all poll at once. */
  private void later(Duration pause, Stage during, CallQueue queue, Supplier<Uni<?>> call) {
    long nanos = (long) (pause.toNanos() * ThreadLocalRandom.current().nextDouble(0.8, 1));
    next =
        agent.loop.after(
            Duration.ofNanos(nanos),
            () -> {
              if (stage == during) {
                next = queue.add(call);
              }
            });
  }

  private void finish(AttemptReport report) {
    if (stage != Stage.OVER) {
      end();
      observer.report(report);
    }
  }

  private void end() {
    if (stage != Stage.OVER) {
      stage = Stage.OVER;
      next.cancel();
      next = RunnerLoop.NOTHING;
      agent.jobs.decrementAndGet();
    }
  }
}
