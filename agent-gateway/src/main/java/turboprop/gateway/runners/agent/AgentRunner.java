package turboprop.gateway.runners.agent;

import com.google.protobuf.ByteString;
import flyteidl.core.ExecutionError.ErrorKind;
import io.smallrye.mutiny.Uni;
import jakarta.inject.Singleton;
import java.util.List;
import java.util.Optional;
import turboprop.gateway.core.runner.AttemptRun;
import turboprop.gateway.core.runner.AttemptWait;
import turboprop.gateway.core.runner.Reservation;
import turboprop.gateway.core.runner.RunObserver;
import turboprop.gateway.core.runner.Runner;
import turboprop.gateway.core.runner.TaskPlugin;
import turboprop.gateway.core.task.Attempt;
import turboprop.gateway.core.task.TaskFiles;
import turboprop.gateway.core.task.TaskReports;
import turboprop.gateway.runners.agent.deployment.Agents;
import turboprop.gateway.runners.agent.deployment.Deployment;
import turboprop.gateway.runners.agent.deployment.LocalConnectors;
import turboprop.state.v1.Placement;
import turboprop.v1.InstanceStatus;

/** Runs attempts on agents. A job's handle is the agent's {@code resource_meta}. */
@Singleton
public final class AgentRunner implements Runner {
  private final Agents agents;
  private final AgentPayloads payloads;

  public AgentRunner(Agents agents, TaskFiles files) {
    this.agents = agents;
    this.payloads = new AgentPayloads(files);
  }

  @Override
  public String name() {
    return agents.runner();
  }

  /** Agents list their own task types, which reach the router through {@link Agents}. */
  @Override
  public List<TaskPlugin> plugins() {
    return List.of();
  }

  /** Chooses sync or async only once the agent is reachable, since its listing says which. */
  @Override
  public Uni<Reservation> reserve(Attempt attempt, Placement placement, AttemptWait wait) {
    Deployment agent = agents.of(placement).orElseThrow();
    return agent
        .admit(attempt, wait)
        .map(
            slot ->
                new Reservation(
                    placement.toBuilder().setSync(agent.isSync(attempt.template())).build(), slot));
  }

  @Override
  public AttemptRun start(Attempt attempt, Reservation reservation, RunObserver observer) {
    Deployment agent = agents.of(reservation.placement()).orElseThrow();
    return reservation.placement().getSync()
        ? new SyncCall(agent, reservation.slot(), observer).start(attempt, payloads)
        : new AsyncJob(agent, payloads, attempt, observer).create(attempt, reservation.slot());
  }

  @Override
  public AttemptRun find(
      Attempt attempt, Placement placement, Optional<ByteString> handle, RunObserver observer) {
    return agents
        .of(placement)
        .map(agent -> new AsyncJob(agent, payloads, attempt, observer).resume(handle.orElseThrow()))
        .orElseGet(() -> outOfReach(placement, observer));
  }

  @Override
  public void describe(InstanceStatus.Builder heartbeat) {
    heartbeat.addAllAgents(agents.describe());
  }

  private static AttemptRun outOfReach(Placement placement, RunObserver observer) {
    String message =
        "Cannot follow the job: %s. The job may still exist"
            .formatted(
                LocalConnectors.has(placement)
                    ? "turboprop.agents.local is off"
                    : "agent '%s' is no longer in plugins.%s"
                        .formatted(placement.getDeployment(), placement.getPlugin()));
    observer.report(
        TaskReports.failed(ErrorKind.SYSTEM, "AgentNotConfigured", message)
            .setStopUnconfirmed(true)
            .build());
    return AttemptRun.ENDED;
  }
}
