package turboprop.gateway.core.routing;

import turboprop.gateway.core.runner.Runner;
import turboprop.gateway.core.task.AttemptFailure;
import turboprop.gateway.runners.agent.deployment.LocalConnectors;
import turboprop.state.v1.Placement;
import turboprop.v1.AttemptReport;

/** Where a task goes, as far as is known now. */
sealed interface TaskRoute {
  /** Its runner is left open: that is the gateway's setting, and not the task's. */
  TaskRoute CONTAINER = new To(Placement.newBuilder().setPlugin("container").build());

  /** The answer if no more news is waited for. It throws {@link AttemptFailure} for a refusal. */
  Placement placement();

  TaskRoute LOCAL = agent(LocalConnectors.NAME, LocalConnectors.NAME);

  static TaskRoute agent(AgentPlugin plugin, String deployment) {
    return agent(plugin.id(), deployment);
  }

  private static TaskRoute agent(String plugin, String deployment) {
    return new To(
        Placement.newBuilder()
            .setRunner(Runner.AGENT)
            .setPlugin(plugin)
            .setDeployment(deployment)
            .build());
  }

  record To(Placement placement) implements TaskRoute {}

  record Refused(AttemptReport failure) implements TaskRoute {
    @Override
    public Placement placement() {
      throw new AttemptFailure(failure);
    }
  }

  /** It depends on what the local connectors offer, and they have not been asked. */
  record AskLocal() implements TaskRoute {
    @Override
    public Placement placement() {
      throw new IllegalStateException("The local connectors must be asked first");
    }
  }

  /** An agent may yet list the type. */
  record Undecided(TaskRoute otherwise) implements TaskRoute {
    @Override
    public Placement placement() {
      return otherwise.placement();
    }
  }
}
