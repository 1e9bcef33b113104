package turboprop.gateway.core.routing;

import static org.assertj.core.api.Assertions.assertThat;

import flyteidl.admin.Agent;
import flyteidl.admin.ListAgentsResponse;
import flyteidl.admin.PluginOverride;
import flyteidl.admin.PluginOverride.MissingPluginBehavior;
import flyteidl.admin.TaskCategory;
import flyteidl.core.Container;
import flyteidl.core.TaskTemplate;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.junit.jupiter.api.Test;
import turboprop.gateway.core.routing.PluginView.Member;
import turboprop.gateway.core.runner.TaskPlugin;
import turboprop.runtime.config.Configuration;
import turboprop.state.v1.Placement;
import turboprop.v1.AgentDeployment.State;

class RoutingRulesTest {
  private static final AgentHealth NEVER_SEEN =
      new AgentHealth(State.UNREACHABLE, Optional.empty(), "");
  private static final AgentHealth OLD =
      new AgentHealth(State.DEGRADED, Optional.of(AgentListing.EMPTY), "");

  private final List<Member> agents = new ArrayList<>();
  private final List<Member> connectors = new ArrayList<>();
  private final Map<String, String> mappings = new HashMap<>();
  private final Set<String> supported = new HashSet<>();
  private final List<PluginOverride> overrides = new ArrayList<>();
  private final Map<TaskPlugin, String> runners =
      new HashMap<>(Map.of(TaskPlugin.CONTAINER, "container"));
  private String taskPlugins = "";
  private LocalOffer local = LocalOffer.NONE;

  @Test
  void aMappingBeatsConnectorsWhichBeatNamedAgentsWhichBeatTheDefault() {
    agents.add(new Member("defaultAgent", listing("t")));
    assertThat(route(bare("t"))).isEqualTo("defaultAgent");
    agents.add(0, new Member("named", listing("t")));
    assertThat(route(bare("t"))).isEqualTo("named");
    connectors.add(new Member("connector", listing("t")));
    assertThat(route(bare("t"))).isEqualTo("connector");
    taskPlugins = "default-for-task-types: {t: Agent-Service}";
    assertThat(route(bare("t"))).isEqualTo("named");
    mappings.put("t", "defaultAgent");
    assertThat(route(bare("t"))).isEqualTo("defaultAgent");
  }

  @Test
  void theDefaultDeploymentGetsWhatHasNoOtherRoute() {
    agents.addAll(List.of(new Member("named", listing("listed")), new Member("defaultAgent", OLD)));
    supported.add("supported");
    taskPlugins = "default-for-task-types: [{given: agent-service}]";
    assertThat(
            List.of(
                bare("supported"), withContainer("given"), bare("listed").setTaskTypeVersion(2)))
        .map(this::route)
        .containsOnly("defaultAgent");
  }

  @Test
  void aDefaultThatDisownsATypeIsTriedOnlyAfterWaitingForAnAbsentAgent() {
    agents.addAll(
        List.of(new Member("named", NEVER_SEEN), new Member("defaultAgent", listing("other"))));
    taskPlugins = "default-for-task-types: {t: agent-service}";
    assertThat(route(bare("t"))).isEqualTo("wait, then defaultAgent");
  }

  @Test
  void flytekitsOwnTypesDependOnNoAgent() {
    agents.addAll(
        List.of(
            new Member("silent", AgentHealth.UNKNOWN),
            new Member("greedy", listing("python-task"))));
    assertThat(route(withContainer("python-task"))).isEqualTo("container");
    assertThat(route(withContainer("eager_failure_handler_task"))).isEqualTo("container");
  }

  @Test
  void anotherTypeWithAContainerWaitsForAnAgentThatHasNeverAnswered() {
    agents.add(new Member("late", AgentHealth.UNKNOWN));
    assertThat(route(withContainer("t"))).isEqualTo("wait, then container");
    agents.set(0, new Member("late", NEVER_SEEN));
    assertThat(route(withContainer("t"))).isEqualTo("wait, then container");
    agents.set(
        0, new Member("late", new AgentHealth(State.UNREACHABLE, listing("u").listing(), "")));
    assertThat(route(withContainer("t"))).isEqualTo("container");
    agents.set(0, new Member("late", OLD));
    assertThat(route(withContainer("t"))).isEqualTo("container");
  }

  @Test
  void anOverrideWaitsForItsPluginsAgentThatHasNeverAnswered() {
    agents.add(new Member("late", NEVER_SEEN));
    override("t", MissingPluginBehavior.FAIL, "agent-service");
    assertThat(route(bare("t"))).startsWith("wait, then Cannot run");
  }

  @Test
  void aTypeThatAnAgentOnceListedNeverFallsToAContainer() {
    AgentListing withdrawn =
        listing("t").types().updatedBy(ListAgentsResponse.getDefaultInstance());
    agents.add(new Member("named", new AgentHealth(State.HEALTHY, Optional.of(withdrawn), "")));
    assertThat(route(withContainer("t")))
        .startsWith("wait, then Cannot run a task of type 't': no agent serves it");
  }

  @Test
  void operatorTypesNeedAnAgentOrAMappingToContainer() {
    taskPlugins = "default-for-task-types: {spark: spark, ray: Container}";
    assertThat(route(withContainer("spark")))
        .startsWith("Cannot run a task of type 'spark': it needs a Kubernetes operator");
    assertThat(route(withContainer("ray"))).isEqualTo("container");
    agents.add(new Member("databricks", listing("spark")));
    assertThat(route(withContainer("spark"))).isEqualTo("databricks");
  }

  @Test
  void anUnknownTypeWaitsOnlyIfThereAreAgents() {
    assertThat(route(bare("t"))).isEqualTo("Cannot run a task of type 't': no agent serves it");
    agents.add(new Member("named", NEVER_SEEN));
    assertThat(route(bare("t")))
        .isEqualTo(
            "wait, then Cannot run a task of type 't': no agent serves it (unreachable: named)");
  }

  @Test
  void aMappingToNowhereFailsItsOwnTypeAlone() {
    agents.add(new Member("named", listing("t", "u")));
    mappings.put("t", "typo");
    assertThat(route(bare("t")))
        .endsWith("agentForTaskTypes gives it to 'typo', which is not defined");
    assertThat(route(bare("u"))).isEqualTo("named");
  }

  @Test
  void disabledPluginsGetNothing() {
    agents.add(new Member("named", listing("t")));
    taskPlugins = "enabled-plugins: [CONTAINER]";
    assertThat(route(withContainer("t"))).isEqualTo("container");
    taskPlugins = "enabled-plugins: [agent-service]";
    assertThat(route(withContainer("python-task")))
        .endsWith("not among tasks.task-plugins.enabled-plugins");
  }

  @Test
  void anOverrideTakesItsFirstPluginThatServesTheType() {
    agents.add(new Member("named", listing("python-task")));
    override("python-task", MissingPluginBehavior.FAIL, "athena", "Agent-Service", "container");
    assertThat(route(withContainer("python-task"))).isEqualTo("named");
    agents.set(0, new Member("named", AgentHealth.UNKNOWN));
    assertThat(route(withContainer("python-task"))).isEqualTo("wait, then container");
  }

  @Test
  void aMissingPluginFailsAtOnceOrIsPassedOver() {
    agents.add(new Member("named", listing("strict", "lenient", "empty")));
    override("strict", MissingPluginBehavior.FAIL, "athena");
    override("lenient", MissingPluginBehavior.USE_DEFAULT, "athena");
    override("empty", MissingPluginBehavior.FAIL);
    assertThat(route(bare("strict"))).startsWith("Cannot run").contains("[athena]");
    assertThat(List.of(bare("lenient"), bare("empty"))).map(this::route).containsOnly("named");
  }

  @Test
  void localConnectorsAreAskedOnlyAboutWhatNothingElseClaims() {
    local = LocalOffer.UNASKED;
    agents.add(new Member("defaultAgent", listing("listed")));
    supported.add("supported");
    assertThat(List.of(bare("listed"), bare("supported")))
        .map(this::route)
        .containsOnly("defaultAgent");
    assertThat(route(withContainer("python-task"))).isEqualTo("container");
    assertThat(route(withContainer("spark"))).contains("Kubernetes operator");
    assertThat(List.of(bare("sensor"), withContainer("airflow")))
        .map(this::route)
        .containsOnly("ask");
    taskPlugins = "enabled-plugins: [container]";
    assertThat(route(withContainer("airflow"))).isEqualTo("container");
  }

  @Test
  void localConnectorsComeAfterConfiguredAgentsAndBeforeTheContainer() {
    local = new LocalOffer.Served(listing("sensor", "airflow").types());
    assertThat(List.of(bare("sensor"), withContainer("airflow")))
        .map(this::route)
        .containsOnly("local-connectors");
    assertThat(route(withContainer("sqlite"))).isEqualTo("container");
    assertThat(route(bare("other"))).startsWith("Cannot run");

    agents.add(new Member("defaultAgent", NEVER_SEEN));
    assertThat(route(bare("sensor"))).isEqualTo("wait, then local-connectors");
    agents.set(0, new Member("defaultAgent", listing("other")));
    assertThat(route(bare("sensor"))).isEqualTo("local-connectors");
    agents.set(0, new Member("defaultAgent", listing("sensor")));
    assertThat(route(bare("sensor"))).isEqualTo("defaultAgent");
  }

  @Test
  void localConnectorsThatCannotStartAreNamedAndStopNoContainer() {
    local = new LocalOffer.Failed("python lacks httpx", true);
    assertThat(route(bare("sensor"))).endsWith("no agent serves it, and python lacks httpx");
    assertThat(route(withContainer("sqlite"))).isEqualTo("container");
  }

  @Test
  void aRunnerGetsTheTypesThatItDeclaresWhileItsPluginIsEnabled() {
    runners.put(new TaskPlugin("spark", Set.of("spark"), Set.of("spark")), "operators");
    agents.add(new Member("databricks", listing("spark")));
    assertThat(route(withContainer("spark"))).isEqualTo("operators");
    taskPlugins = "default-for-task-types: {other: spark, spark: agent-service}";
    assertThat(route(bare("other"))).isEqualTo("operators");
    assertThat(route(withContainer("spark"))).isEqualTo("databricks");
    taskPlugins = "enabled-plugins: [container, agent-service]";
    assertThat(route(withContainer("spark"))).isEqualTo("databricks");
    taskPlugins = "";
    override("python-task", MissingPluginBehavior.FAIL, "spark");
    assertThat(route(withContainer("python-task"))).isEqualTo("operators");
  }

  private void override(String type, MissingPluginBehavior behavior, String... ids) {
    overrides.add(
        PluginOverride.newBuilder()
            .setTaskType(type)
            .setMissingPluginBehavior(behavior)
            .addAllPluginId(List.of(ids))
            .build());
  }

  private String route(TaskTemplate.Builder task) {
    var settings =
        RoutingSettings.read(
            Configuration.parse("f.yaml", "tasks: {task-plugins: {" + taskPlugins + "}}"));
    List<PluginView> views =
        List.of(
            new PluginView(AgentPlugin.CONNECTOR_SERVICE, connectors, Map.of(), Set.of()),
            new PluginView(AgentPlugin.AGENT_SERVICE, agents, mappings, supported));
    return text(new RoutingRules(settings, runners, views, local, task.build()).choose(overrides));
  }

  private static String text(TaskRoute route) {
    if (route instanceof TaskRoute.Undecided undecided) {
      return "wait, then " + text(undecided.otherwise());
    }
    if (route instanceof TaskRoute.AskLocal) {
      return "ask";
    }
    if (route instanceof TaskRoute.Refused refused) {
      return refused.failure().getError().getMessage();
    }
    Placement placement = route.placement();
    return placement.getRunner().isEmpty() ? placement.getDeployment() : placement.getRunner();
  }

  private static TaskTemplate.Builder bare(String type) {
    return TaskTemplate.newBuilder().setType(type);
  }

  private static TaskTemplate.Builder withContainer(String type) {
    return bare(type).setContainer(Container.getDefaultInstance());
  }

  private static AgentHealth listing(String... types) {
    Agent.Builder agent = Agent.newBuilder();
    for (String type : types) {
      agent.addSupportedTaskCategories(TaskCategory.newBuilder().setName(type));
    }
    AgentListing listing =
        AgentListing.EMPTY.updatedBy(ListAgentsResponse.newBuilder().addAgents(agent).build());
    return new AgentHealth(State.HEALTHY, Optional.of(listing), "");
  }
}
