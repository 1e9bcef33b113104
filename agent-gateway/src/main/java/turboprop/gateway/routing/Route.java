package turboprop.gateway.routing;

import turboprop.gateway.agent.AgentPlugin;
import turboprop.gateway.agent.LocalConnectors;
import turboprop.gateway.runner.Runner;
import turboprop.gateway.task.AttemptFailure;
import turboprop.state.v1.Placement;
import turboprop.v1.AttemptReport;

/** Where a task goes, as far as is known now. */
sealed interface Route {
  /** Its runner is left open: that is the gateway's setting, and not the task's. */
  Route CONTAINER = new To(Placement.newBuilder().setPlugin("container").build());

  /** The answer if no more news is waited for. It throws {@link AttemptFailure} for a refusal. */
  Placement placement();

  Route LOCAL = agent(LocalConnectors.NAME, LocalConnectors.NAME);

  static Route agent(AgentPlugin plugin, String deployment) {
    return agent(plugin.id(), deployment);
  }

  private static Route agent(String plugin, String deployment) {
    return new To(
        Placement.newBuilder()
            .setRunner(Runner.AGENT)
            .setPlugin(plugin)
            .setDeployment(deployment)
            .build());
  }

  record To(Placement placement) implements Route {}

  record Refused(AttemptReport failure) implements Route {
    @Override
    public Placement placement() {
      throw new AttemptFailure(failure);
    }
  }

  /** It depends on what the local connectors offer, and they have not been asked. */
  record AskLocal() implements Route {
    @Override
    public Placement placement() {
      throw new IllegalStateException("The local connectors must be asked first");
    }
  }

  /** An agent may yet list the type. */
  record Undecided(Route otherwise) implements Route {
    @Override
    public Placement placement() {
      return otherwise.placement();
    }
  }
}
