package turboprop.admin.launch.settings;

import com.google.protobuf.Message;
import flyteidl.admin.ExecutionSpec;
import flyteidl.admin.MatchingAttributes;
import flyteidl.admin.MatchingAttributes.TargetCase;
import flyteidl.admin.PluginOverride;
import flyteidl.admin.TaskResourceAttributes;
import flyteidl.admin.TaskResourceSpec;
import flyteidl.admin.WorkflowExecutionConfig;
import flyteidl.core.KeyValuePair;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.stream.Collectors;
import turboprop.admin.base.error.InvalidRequest;
import turboprop.admin.launch.placement.Topology;
import turboprop.state.v1.Demand;
import turboprop.v1.ExplainExecutionResponse;
import turboprop.v1.RunSettings;
import turboprop.workflow.Times;

/** Resolves an execution's settings once, in the same way for every kind of launch. */
public final class SettingsResolver {
  /** The settings are sent with every task attempt, and the labels with every transition. */
  static final int MAX_SETTINGS_BYTES = 128 * 1024;

  private final ServerDefaults defaults;
  private final Budgets budgets;
  private final Routing routes;

  public SettingsResolver(ServerDefaults defaults, Budgets budgets, Topology topology) {
    this.defaults = defaults;
    this.budgets = budgets;
    this.routes = new Routing(topology);
  }

  public ResolvedSettings resolve(SettingSources sources, Instant now) {
    Explanation why = new Explanation();
    Duration budget = why.note("queueing budget", budgets.choose(sources), SettingsResolver::text);
    Demand route = routes.choose(sources, why);
    List<Choice<WorkflowExecutionConfig>> stated = stated(sources);
    List<Choice<WorkflowExecutionConfig>> chain =
        Choice.inOrder(
            stated, List.of(new Choice<>(defaults.executionConfig(), Choice.CONFIGURATION)));
    String namespace = defaults.namespace(sources.id().getProject(), sources.id().getDomain());

    RunSettings.Builder run =
        RunSettings.newBuilder()
            .setAcceptedAt(Times.timestamp(now))
            .setQueueingBudget(Times.proto(budget))
            .setTier(budgets.tierOf(budget))
            .putAllClusterResources(clusterResources(sources, why))
            .setEventVersion(defaults.eventVersion())
            .setNamespace(why.note("namespace", new Choice<>(namespace, Choice.CONFIGURATION)))
            .putAllLabels(labels(chain, sources.projectLabels(), why))
            .putAllAnnotations(identityAnnotations().without(annotations(chain, why)))
            .putAllAnnotations(sources.identityAnnotations())
            .setMetadataPrefix(defaults.metadataPrefix())
            .addAllEnvs(envs(chain, why))
            .setRawOutputPrefix(why.noteText("raw output prefix", rawOutputPrefix(chain)))
            .setMaxParallelism(why.note("max parallelism", maxParallelism(chain)))
            .setOverwriteCache(why.note("overwrite cache", overwriteCache(chain)))
            .setSecurityContext(
                Identities.choose(
                    sources,
                    Choice.each(stated, WorkflowExecutionConfig::getSecurityContext),
                    defaults.executionConfig().getSecurityContext(),
                    why))
            .setTaskResources(
                why.note("task resources", taskResources(sources), SettingsResolver::text))
            .addAllPluginOverrides(pluginOverrides(sources, why));
    interruptible(chain)
        .ifPresent(choice -> run.setInterruptible(why.note("interruptible", choice)));
    String role = run.getSecurityContext().getRunAs().getIamRole();
    if (!role.isEmpty() && !defaults.roleNameKey().isEmpty()) {
      run.putAnnotations(defaults.roleNameKey(), role);
    }
    return new ResolvedSettings(withinLimit(run.build()), route, why.settings());
  }

  public IdentityAnnotations identityAnnotations() {
    return defaults.identityAnnotations();
  }

  /** What a child of a launch plan node inherits, as the request that it is launched with. */
  public ExecutionSpec.Builder handedDown(RunSettings parent) {
    ExecutionSpec.Builder spec =
        ExecutionSpec.newBuilder()
            .setSecurityContext(parent.getSecurityContext())
            .setMaxParallelism(parent.getMaxParallelism())
            .setOverwriteCache(parent.getOverwriteCache())
            .setQualityOfService(Budgets.of(parent.getQueueingBudget()));
    spec.getLabelsBuilder().putAllValues(parent.getLabelsMap());
    spec.getAnnotationsBuilder()
        .putAllValues(identityAnnotations().without(parent.getAnnotationsMap()));
    if (!parent.getSecurityContext().getRunAs().getIamRole().isEmpty()) {
      spec.getAnnotationsBuilder().removeValues(defaults.roleNameKey());
    }
    spec.getEnvsBuilder().addAllValues(parent.getEnvsList());
    spec.getRawOutputDataConfigBuilder().setOutputLocationPrefix(parent.getRawOutputPrefix());
    if (parent.hasInterruptible()) {
      spec.getInterruptibleBuilder().setValue(parent.getInterruptible());
    }
    return spec;
  }

  /** Refuses an attribute that names an unknown label or pool, or has a wrong budget. */
  public void check(String project, String domain, MatchingAttributes attributes) {
    routes.check(project, domain, attributes);
    if (attributes.hasQualityOfService()) {
      budgets.budget(new Choice<>(attributes.getQualityOfService(), Choice.ATTRIBUTE));
    }
  }

  /** The request, the plan and every level of attribute, in one shape and strongest first. */
  private static List<Choice<WorkflowExecutionConfig>> stated(SettingSources sources) {
    return Choice.inOrder(
        List.of(
            sources.fromRequest().map(SettingsResolver::config),
            sources.fromPlan().map(SettingsResolver::config)),
        Choice.each(
            sources.whereItRuns(TargetCase.WORKFLOW_EXECUTION_CONFIG),
            MatchingAttributes::getWorkflowExecutionConfig));
  }

  /** The specs of executions and launch plans have all the config's fields, by the same names. */
  private static WorkflowExecutionConfig config(Message spec) {
    var config = WorkflowExecutionConfig.newBuilder();
    for (var field : spec.getAllFields().entrySet()) {
      var same = config.getDescriptorForType().findFieldByName(field.getKey().getName());
      if (same != null) {
        config.setField(same, field.getValue());
      }
    }
    return config.build();
  }

  /** The first whole map wins. The label for quality of service is chosen apart from the rest. */
  private static Map<String, String> labels(
      List<Choice<WorkflowExecutionConfig>> chain, Map<String, String> ofProject, Explanation why) {
    List<Choice<Map<String, String>>> maps =
        Choice.each(chain, config -> config.getLabels().getValuesMap());
    Map<String, String> labels = new TreeMap<>();
    Choice.first(maps, map -> map.size() > (map.containsKey(Budgets.LABEL) ? 1 : 0))
        .ifPresent(choice -> labels.putAll(why.note("labels", choice, SettingsResolver::text)));
    Choice.firstText(Choice.each(maps, map -> map.getOrDefault(Budgets.LABEL, "")))
        .ifPresent(choice -> labels.put(Budgets.LABEL, choice.value()));
    Map<String, String> fillers = new TreeMap<>(ofProject);
    fillers.keySet().removeAll(labels.keySet());
    if (!fillers.isEmpty()) {
      labels.putAll(
          why.note("more labels", new Choice<>(fillers, "the project"), SettingsResolver::text));
    }
    return labels;
  }

  private static Map<String, String> annotations(
      List<Choice<WorkflowExecutionConfig>> chain, Explanation why) {
    return Choice.first(
            Choice.each(chain, config -> config.getAnnotations().getValuesMap()),
            map -> !map.isEmpty())
        .map(choice -> why.note("annotations", choice, SettingsResolver::text))
        .orElse(Map.of());
  }

  private static List<KeyValuePair> envs(
      List<Choice<WorkflowExecutionConfig>> chain, Explanation why) {
    return Choice.first(
            Choice.each(chain, config -> config.getEnvs().getValuesList()), envs -> !envs.isEmpty())
        .map(SettingsResolver::settable)
        .map(
            choice ->
                why.noteList(
                    "environment", choice, ", ", env -> env.getKey() + "=" + env.getValue()))
        .orElse(List.of());
  }

  private static Choice<List<KeyValuePair>> settable(Choice<List<KeyValuePair>> envs) {
    for (KeyValuePair env : envs.value()) {
      if (!env.getKey().matches("[^=\\x00]+") || env.getValue().indexOf('\0') >= 0) {
        throw new InvalidRequest(
            "Cannot set the environment variable '%.100s' from %s: it needs a name without '=', and can hold no NUL"
                .formatted(env.getKey(), envs.source()));
      }
    }
    return envs;
  }

  private static Optional<Choice<String>> rawOutputPrefix(
      List<Choice<WorkflowExecutionConfig>> chain) {
    return Choice.firstText(
        Choice.each(chain, config -> config.getRawOutputDataConfig().getOutputLocationPrefix()));
  }

  private static Choice<Integer> maxParallelism(List<Choice<WorkflowExecutionConfig>> chain) {
    return Choice.first(
            Choice.each(chain, WorkflowExecutionConfig::getMaxParallelism), limit -> limit > 0)
        .orElse(new Choice<>(0, Choice.CONFIGURATION));
  }

  private static Choice<Boolean> overwriteCache(List<Choice<WorkflowExecutionConfig>> chain) {
    return Choice.first(
            Choice.each(chain, WorkflowExecutionConfig::getOverwriteCache), Boolean::booleanValue)
        .orElse(new Choice<>(false, Choice.DEFAULT));
  }

  private static Optional<Choice<Boolean>> interruptible(
      List<Choice<WorkflowExecutionConfig>> chain) {
    return Choice.first(chain, WorkflowExecutionConfig::hasInterruptible)
        .map(choice -> choice.map(config -> config.getInterruptible().getValue()));
  }

  private Choice<TaskResourceAttributes> taskResources(SettingSources sources) {
    return sources.whereItIsRegistered(TargetCase.TASK_RESOURCE_ATTRIBUTES).stream()
        .findFirst()
        .map(choice -> choice.map(MatchingAttributes::getTaskResourceAttributes))
        .orElse(new Choice<>(defaults.taskResources(), Choice.CONFIGURATION));
  }

  private static List<PluginOverride> pluginOverrides(SettingSources sources, Explanation why) {
    return sources.whereItRuns(TargetCase.PLUGIN_OVERRIDES).stream()
        .findFirst()
        .map(choice -> choice.map(attribute -> attribute.getPluginOverrides().getOverridesList()))
        .map(choice -> why.noteList("plugin overrides", choice, "; ", SettingsResolver::text))
        .orElse(List.of());
  }

  /** A namespace is shared by all workflows, so an attribute of one workflow does not count. */
  private static Map<String, String> clusterResources(SettingSources sources, Explanation why) {
    return sources
        .attributes()
        .matching(
            TargetCase.CLUSTER_RESOURCE_ATTRIBUTES,
            sources.id().getProject(),
            sources.id().getDomain(),
            "")
        .stream()
        .findFirst()
        .map(choice -> choice.map(found -> found.getClusterResourceAttributes().getAttributesMap()))
        .map(choice -> why.note("cluster resources", choice, SettingsResolver::text))
        .orElse(Map.of());
  }

  private static RunSettings withinLimit(RunSettings run) {
    if (run.getSerializedSize() > MAX_SETTINGS_BYTES) {
      throw new InvalidRequest(
          "The settings (annotations, environment and so on) take %d bytes, and the limit is %d"
              .formatted(run.getSerializedSize(), MAX_SETTINGS_BYTES));
    }
    return run;
  }

  /** Such as 1h30m. */
  private static String text(Duration duration) {
    return duration.toString().substring("PT".length()).toLowerCase(Locale.ROOT);
  }

  private static String text(Map<String, String> map) {
    return new TreeMap<>(map)
        .entrySet().stream().map(String::valueOf).collect(Collectors.joining(", "));
  }

  private static String text(PluginOverride override) {
    return "%s: %s, else %s"
        .formatted(
            override.getTaskType(),
            String.join(", ", override.getPluginIdList()),
            override.getMissingPluginBehavior());
  }

  private static String text(TaskResourceAttributes resources) {
    return "defaults: %s; limits: %s"
        .formatted(text(resources.getDefaults()), text(resources.getLimits()));
  }

  private static String text(TaskResourceSpec spec) {
    String set =
        spec.getAllFields().entrySet().stream()
            .map(field -> field.getKey().getName() + "=" + field.getValue())
            .collect(Collectors.joining(", "));
    return set.isEmpty() ? "none" : set;
  }

  /** What was chosen for one execution. The route has its project, domain, label and pool. */
  public record ResolvedSettings(
      RunSettings run, Demand route, List<ExplainExecutionResponse.Setting> explained) {}
}
