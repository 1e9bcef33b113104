package turboprop.gateway.agent;

import com.google.protobuf.ByteString;
import flyteidl.core.ExecutionError.ErrorKind;
import io.smallrye.mutiny.Uni;
import jakarta.inject.Singleton;
import java.util.Optional;
import turboprop.gateway.runner.Observer;
import turboprop.gateway.runner.Reservation;
import turboprop.gateway.runner.Run;
import turboprop.gateway.runner.Runner;
import turboprop.gateway.runner.Wait;
import turboprop.gateway.task.Attempt;
import turboprop.gateway.task.Reports;
import turboprop.gateway.task.TaskFiles;
import turboprop.state.v1.Placement;
import turboprop.v1.InstanceStatus;

/** Runs attempts on agents. A job's handle is the agent's {@code resource_meta}. */
@Singleton
public final class AgentRunner implements Runner {
  private final Agents agents;
  private final Payloads payloads;

  public AgentRunner(Agents agents, TaskFiles files) {
    this.agents = agents;
    this.payloads = new Payloads(files);
  }

  @Override
  public String name() {
    return AGENT;
  }

  /** Sync or async is settled last, once the deployment has answered and may have said which. */
  @Override
  public Uni<Reservation> reserve(Attempt attempt, Placement placement, Wait wait) {
    Deployment agent = agents.of(placement).orElseThrow();
    return agent
        .admit(attempt, wait)
        .map(
            slot ->
                new Reservation(
                    placement.toBuilder().setSync(agent.isSync(attempt.template())).build(), slot));
  }

  @Override
  public Run start(Attempt attempt, Reservation reservation, Observer observer) {
    Deployment agent = agents.of(reservation.placement()).orElseThrow();
    return reservation.placement().getSync()
        ? new SyncCall(agent, reservation.slot(), observer).start(attempt, payloads)
        : new AsyncJob(agent, payloads, attempt, observer).create(attempt, reservation.slot());
  }

  @Override
  public Run find(
      Attempt attempt, Placement placement, Optional<ByteString> handle, Observer observer) {
    return agents
        .of(placement)
        .map(agent -> new AsyncJob(agent, payloads, attempt, observer).resume(handle.orElseThrow()))
        .orElseGet(() -> outOfReach(placement, observer));
  }

  @Override
  public void describe(InstanceStatus.Builder heartbeat) {
    heartbeat.addAllAgents(agents.describe());
  }

  private static Run outOfReach(Placement placement, Observer observer) {
    String message =
        "Cannot follow the job: %s. The job may still exist"
            .formatted(
                LocalConnectors.has(placement)
                    ? "turboprop.agents.local is off"
                    : "agent '%s' is no longer in plugins.%s"
                        .formatted(placement.getDeployment(), placement.getPlugin()));
    observer.report(
        Reports.failed(ErrorKind.SYSTEM, "AgentNotConfigured", message)
            .setStopUnconfirmed(true)
            .build());
    return new Run() {
      @Override
      public void stop() {}

      @Override
      public void detach() {}
    };
  }
}
