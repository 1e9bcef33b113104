package turboprop.gateway.core.routing;

import io.quarkus.arc.All;
import io.smallrye.mutiny.Uni;
import jakarta.inject.Singleton;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jboss.logging.Logger;
import turboprop.gateway.core.runner.AttemptWait;
import turboprop.gateway.core.runner.Runner;
import turboprop.gateway.core.runner.TaskPlugin;
import turboprop.gateway.core.task.Attempt;
import turboprop.runtime.config.Configuration;
import turboprop.state.v1.Placement;

/** Routes a task, and waits a limited time for agents' listings if the route depends on them. */
@Singleton
public final class TaskRouter implements Router {
  private static final Logger LOG = Logger.getLogger(TaskRouter.class);

  private final RoutingSettings settings;
  private final Map<TaskPlugin, String> runners = new LinkedHashMap<>();
  private final AgentDirectory agents;

  public TaskRouter(Configuration configuration, @All List<Runner> all, AgentDirectory agents) {
    this.settings = RoutingSettings.read(configuration);
    all.forEach(runner -> runner.plugins().forEach(plugin -> runners.put(plugin, runner.name())));
    this.agents = agents;
    for (PluginView view : agents.view()) {
      if (!view.deployments().isEmpty() && !settings.isEnabled(view.plugin().id())) {
        LOG.warnf(
            "%s has agents but is not in tasks.task-plugins.enabled-plugins, so they get no tasks",
            view.plugin().id());
      }
    }
  }

  @Override
  public Uni<Placement> route(Attempt attempt, AttemptWait wait) {
    return route(attempt, LocalOffer.UNASKED, wait);
  }

  private Uni<Placement> route(Attempt attempt, LocalOffer local, AttemptWait wait) {
    TaskRoute route = choose(attempt, local);
    if (route instanceof TaskRoute.AskLocal) {
      return askLocal(attempt).chain(offer -> route(attempt, offer, wait));
    }
    if (!(route instanceof TaskRoute.Undecided)) {
      return Uni.createFrom().item(() -> placement(route));
    }
    wait.because(
        "Waiting for an agent that serves task type '" + attempt.template().getType() + "'");
    return agents
        .discoverUntil(
            () -> !(choose(attempt, local) instanceof TaskRoute.Undecided),
            settings.discoveryWait())
        .chain(() -> settle(attempt, local));
  }

  /** Chooses with what is known now, without waiting for discovery again. */
  private Uni<Placement> settle(Attempt attempt, LocalOffer local) {
    TaskRoute route = choose(attempt, local);
    return route instanceof TaskRoute.AskLocal
        ? askLocal(attempt).chain(offer -> settle(attempt, offer))
        : Uni.createFrom().item(() -> placement(route));
  }

  private Uni<LocalOffer> askLocal(Attempt attempt) {
    return agents.askLocal(attempt.template().getType());
  }

  private Placement placement(TaskRoute route) {
    Placement placement = route.placement();
    return placement.getRunner().isEmpty()
        ? placement.toBuilder().setRunner(agents.runner()).build()
        : placement;
  }

  private TaskRoute choose(Attempt attempt, LocalOffer local) {
    return new RoutingRules(settings, runners, agents.view(), local, attempt.template())
        .choose(attempt.settings().getPluginOverridesList());
  }
}
