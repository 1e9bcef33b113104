package turboprop.gateway.core.routing;

import turboprop.gateway.core.task.AttemptFailure;
import turboprop.state.v1.Placement;
import turboprop.v1.AttemptReport;

/** Where a task goes, as far as is known now. */
sealed interface TaskRoute {

  /** The placement to use without further waiting. A refusal throws {@link AttemptFailure}. */
  Placement placement();

  TaskRoute LOCAL = agent(LocalOffer.NAME, LocalOffer.NAME);

  static TaskRoute agent(AgentPlugin plugin, String deployment) {
    return agent(plugin.id(), deployment);
  }

  /** The runner is left empty, for {@link TaskRouter} to fill in. */
  private static TaskRoute agent(String plugin, String deployment) {
    return new To(Placement.newBuilder().setPlugin(plugin).setDeployment(deployment).build());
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
