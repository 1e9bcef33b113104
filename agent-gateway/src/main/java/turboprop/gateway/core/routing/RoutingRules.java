package turboprop.gateway.core.routing;

import flyteidl.admin.PluginOverride;
import flyteidl.admin.PluginOverride.MissingPluginBehavior;
import flyteidl.core.TaskTemplate;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import turboprop.gateway.core.routing.PluginView.Member;
import turboprop.gateway.core.runner.TaskPlugin;
import turboprop.gateway.core.task.TaskReports;
import turboprop.state.v1.Placement;
import turboprop.v1.AgentDeployment;

/** Routes one task by the settings, the runners' plugins and what agents have listed. */
record RoutingRules(
    RoutingSettings settings,
    Map<TaskPlugin, String> runners,
    List<PluginView> plugins,
    LocalOffer local,
    TaskTemplate task) {

  /** Their containers expect a cluster that a Kubernetes operator has set up. */
  private static final Set<String> OPERATOR_TYPES =
      Set.of("spark", "ray", "dask", "pytorch", "tensorflow", "mpi");

  RoutingRules {
    plugins = plugins.stream().filter(view -> settings.isEnabled(view.plugin().id())).toList();
  }

  TaskRoute choose(List<PluginOverride> overrides) {
    return overrides.stream()
        .filter(
            override -> override.getTaskType().equals(type()) && override.getPluginIdCount() > 0)
        .findFirst()
        .map(this::overridden)
        .orElseGet(this::usual);
  }

  private String type() {
    return task.getType();
  }

  private TaskRoute overridden(PluginOverride override) {
    List<String> ids = override.getPluginIdList().stream().map(RoutingSettings::pluginId).toList();
    TaskRoute route =
        override.getMissingPluginBehavior() == MissingPluginBehavior.USE_DEFAULT
            ? usual()
            : refused(
                "PluginNotAvailable",
                "its plugin override asks for %s, and no such plugin is enabled and serves it"
                    .formatted(ids));
    // Last choice first, since an agent that has yet to answer may overrule later choices.
    for (int i = ids.size() - 1; i >= 0; i--) {
      String id = ids.get(i);
      List<PluginView> named = pluginsWithId(id);
      Optional<TaskRoute> served =
          declared(plugin -> plugin.ids().contains(id) && settings.isEnabled(id) && canRun(plugin))
              .or(() -> mapped(named))
              .or(() -> listed(named))
              .or(() -> presumed(named));
      route = served.orElse(undecidedIf(any(named, RoutingRules::hasNeverListed), route));
    }
    return route;
  }

  private TaskRoute usual() {
    String preferredId = settings.defaults().getOrDefault(type(), "");

    List<PluginView> preferred = pluginsWithId(preferredId);
    boolean givenToAgents = AgentPlugin.withId(preferredId).isPresent();
    return declared(plugin -> plugin.ids().contains(preferredId))
        .or(() -> mapped(preferred))
        .or(() -> listed(preferred))
        .or(() -> mapped(plugins))
        .or(() -> declared(plugin -> !givenToAgents && takesByDefault(plugin)))
        .or(() -> listed(plugins))
        .or(() -> presumed(preferred))
        .or(() -> presumed(plugins))
        .or(this::servedLocally)
        .orElseGet(() -> unserved(givenToAgents));
  }

  private Optional<TaskRoute> mapped(List<PluginView> views) {
    return first(
        views,
        view -> Optional.ofNullable(view.mappings().get(type())).map(name -> mappedTo(view, name)));
  }

  private TaskRoute mappedTo(PluginView view, String name) {
    return view.deployment(name).isPresent()
        ? TaskRoute.agent(view.plugin(), name)
        : refused(
            "AgentNotConfigured",
            "%s gives it to '%s', which is not defined"
                .formatted(view.plugin().mappingPath(), name));
  }

  private Optional<TaskRoute> listed(List<PluginView> views) {
    return first(
        views,
        view ->
            view.deployments().stream()
                .filter(
                    member ->
                        member.health().types().find(type(), task.getTaskTypeVersion()).isPresent())
                .findFirst()
                .map(member -> TaskRoute.agent(view.plugin(), member.name())));
  }

  /**
   * The default deployment gets types configured for its plugin, and other versions of listed
   * types.
   */
  private Optional<TaskRoute> presumed(List<PluginView> views) {
    return first(
        views,
        view ->
            isPresumedBy(view)
                ? view.defaultDeployment().map(member -> lastResort(view, member))
                : Optional.empty());
  }

  private boolean isPresumedBy(PluginView view) {
    return view.supportedTypes().contains(type())
        || view.plugin().id().equals(settings.defaults().get(type()))
        || any(List.of(view), health -> !health.types().versionsOf(type()).isEmpty());
  }

  /**
   * Waits for a deployment that may turn out to list the type: one that is still to be asked, or,
   * if the default one is known not to serve it, any that has never been heard from.
   */
  private TaskRoute lastResort(PluginView view, Member fallback) {
    boolean disowned = fallback.health().state() == AgentDeployment.State.HEALTHY;
    boolean worthWaiting =
        view.deployments().stream()
            .filter(member -> !member.name().equals(fallback.name()))
            .map(Member::health)
            .anyMatch(health -> disowned ? hasNeverListed(health) : isYetToAnswer(health));
    return undecidedIf(worthWaiting, TaskRoute.agent(view.plugin(), fallback.name()));
  }

  /** A configured agent wins, so one that has never been heard from is waited for. */
  private Optional<TaskRoute> servedLocally() {
    if (!mayRunLocally()) {
      return Optional.empty();
    }
    if (local instanceof LocalOffer.Served served) {
      return served
          .listing()
          .find(type(), task.getTaskTypeVersion())
          .map(found -> undecidedIf(any(plugins, RoutingRules::hasNeverListed), TaskRoute.LOCAL));
    }
    return local instanceof LocalOffer.Unasked
        ? Optional.of(new TaskRoute.AskLocal())
        : Optional.empty();
  }

  /** Spark's plugin has a connector for "spark" too, which is of use only with Databricks. */
  private boolean mayRunLocally() {
    return Arrays.stream(AgentPlugin.values()).map(AgentPlugin::id).anyMatch(settings::isEnabled)
        && !OPERATOR_TYPES.contains(type())
        && !any(plugins, health -> health.types().hasEverListed(type()));
  }

  private TaskRoute unserved(boolean givenToAgents) {
    boolean needsOperator = OPERATOR_TYPES.contains(type());
    boolean belongsToAgents =
        givenToAgents
            || any(plugins, health -> health.types().hasEverListed(type()))
            || plugins.stream().anyMatch(view -> view.supportedTypes().contains(type()));
    if (hasContainer() && !needsOperator && !belongsToAgents) {
      return undecidedIf(any(plugins, RoutingRules::hasNeverListed), to(TaskPlugin.CONTAINER));
    }
    String advice =
        hasContainer()
            ? ". To run its container anyway, map it to container in tasks.task-plugins.default-for-task-types"
            : "";
    Optional<LocalOffer.Failed> failure =
        local instanceof LocalOffer.Failed failed && mayRunLocally()
            ? Optional.of(failed)
            : Optional.empty();
    String cause =
        (needsOperator ? "it needs a Kubernetes operator, and " : "") + "no agent serves it";
    String absent =
        members(plugins)
            .filter(member -> !member.health().isReachable())
            .map(Member::name)
            .collect(Collectors.joining(", "));
    String explanation =
        cause
            + (absent.isEmpty() ? "" : " (unreachable: " + absent + ")")
            + failure.map(failed -> ", and " + failed.cause()).orElse("")
            + advice;
    TaskRoute refusal =
        absent.isEmpty() && failure.map(LocalOffer.Failed::lasting).orElse(true)
            ? refused("UnsupportedTaskType", explanation)
            : new TaskRoute.Refused(
                TaskReports.retryableSystemFailure("UnsupportedTaskType", message(explanation)));
    return undecidedIf(members(plugins).findAny().isPresent(), refusal);
  }

  private Optional<TaskRoute> declared(Predicate<TaskPlugin> wanted) {
    return runners.keySet().stream().filter(wanted).findFirst().map(this::to);
  }

  /** A disabled plugin leaves its types to agents. Container types never go to an agent unasked. */
  private boolean takesByDefault(TaskPlugin plugin) {
    return plugin.taskTypes().contains(type())
        && (isEnabled(plugin) || plugin.equals(TaskPlugin.CONTAINER));
  }

  private TaskRoute to(TaskPlugin plugin) {
    if (!isEnabled(plugin)) {
      return refused(
          "PluginNotAvailable", plugin.id() + " is not among tasks.task-plugins.enabled-plugins");
    }
    var placement = Placement.newBuilder().setPlugin(plugin.id()).setRunner(runners.get(plugin));
    return canRun(plugin)
        ? new TaskRoute.To(placement.build())
        : refused(
            "UnsupportedTaskType", "it goes to the container plugin, but has no container or pod");
  }

  private boolean isEnabled(TaskPlugin plugin) {
    return runners.containsKey(plugin) && plugin.ids().stream().anyMatch(settings::isEnabled);
  }

  private boolean canRun(TaskPlugin plugin) {
    return hasContainer() || !plugin.equals(TaskPlugin.CONTAINER);
  }

  private boolean hasContainer() {
    return task.hasContainer() || task.hasK8SPod();
  }

  private List<PluginView> pluginsWithId(String id) {
    return plugins.stream().filter(view -> view.plugin().id().equals(id)).toList();
  }

  private TaskRoute refused(String code, String cause) {
    return new TaskRoute.Refused(TaskReports.permanentUserFailure(code, message(cause)));
  }

  private String message(String cause) {
    String version = task.getTaskTypeVersion() == 0 ? "" : ", version " + task.getTaskTypeVersion();
    return "Cannot run a task of type '%s'%s: %s".formatted(type(), version, cause);
  }

  private static TaskRoute undecidedIf(boolean newsMayCome, TaskRoute route) {
    boolean isOpen = route instanceof TaskRoute.Undecided || route instanceof TaskRoute.AskLocal;
    return newsMayCome && !isOpen ? new TaskRoute.Undecided(route) : route;
  }

  private static boolean isYetToAnswer(AgentHealth health) {
    return health.state() == AgentDeployment.State.UNKNOWN && hasNeverListed(health);
  }

  private static boolean hasNeverListed(AgentHealth health) {
    return health.listing().isEmpty();
  }

  private static boolean any(List<PluginView> views, Predicate<AgentHealth> test) {
    return members(views).map(Member::health).anyMatch(test);
  }

  private static Stream<Member> members(List<PluginView> views) {
    return views.stream().flatMap(view -> view.deployments().stream());
  }

  private static Optional<TaskRoute> first(
      List<PluginView> views, Function<PluginView, Optional<TaskRoute>> route) {
    return views.stream().map(route).flatMap(Optional::stream).findFirst();
  }
}
