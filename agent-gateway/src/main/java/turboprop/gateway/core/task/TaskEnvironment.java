package turboprop.gateway.core.task;

import flyteidl.core.Identifier;
import flyteidl.core.KeyValuePair;
import flyteidl.core.WorkflowExecutionIdentifier;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import turboprop.runtime.blob.provider.StoreProviders;
import turboprop.runtime.config.Configuration;
import turboprop.runtime.config.Section;

/**
 * The variables that every task gets.
 *
 * @param offloading tells flytekit to store large outputs apart; empty while that is off
 * @param defaults the operator's variables and the blob store's, which beat all others
 * @param consoleUrl where a console shows executions, without a slash at its end
 */
public record TaskEnvironment(
    Map<String, String> offloading, Map<String, String> defaults, Optional<String> consoleUrl) {
  private static final String INDEX = "FLYTE_K8S_ARRAY_INDEX";

  public TaskEnvironment {
    offloading = Map.copyOf(offloading);
    defaults = Map.copyOf(defaults);
  }

  public static TaskEnvironment read(Configuration configuration) {
    Map<String, String> defaults = new LinkedHashMap<>(StoreProviders.taskVariables(configuration));
    defaults.putAll(configuration.section("plugins.k8s").stringMap("default-env-vars"));
    return new TaskEnvironment(
        offloading(configuration.section("propeller.literal-offloading-config")),
        defaults,
        configuration
            .section("flyteadmin")
            .string("consoleUrl")
            .map(url -> url.strip().replaceFirst("/+$", ""))
            .filter(url -> !url.isEmpty()));
  }

  private static Map<String, String> offloading(Section section) {
    int min = section.integer("min-size-in-mb-for-offloading", 10, 0, Integer.MAX_VALUE);
    int max = section.integer("max-size-in-mb-for-offloading", 1000, min, Integer.MAX_VALUE);
    return section.bool("enabled", false)
        ? Map.of("_F_L_MIN_SIZE_MB", String.valueOf(min), "_F_L_MAX_SIZE_MB", String.valueOf(max))
        : Map.of();
  }

  /** Later sources win: the task's own, the attempt's identity, the execution's, the defaults. */
  public Map<String, String> of(Attempt attempt, List<KeyValuePair> own) {
    Map<String, String> variables = new LinkedHashMap<>();
    own.forEach(pair -> variables.put(pair.getKey(), pair.getValue()));
    variables.putAll(identity(attempt));
    variables.putAll(offloading);
    if (attempt.template().containsConfig("link_type")) {
      consoleUrl.ifPresent(url -> variables.put("FLYTE_EXECUTION_URL", url + pageOf(attempt)));
    }
    attempt.settings().getEnvsList().forEach(pair -> variables.put(pair.getKey(), pair.getValue()));
    variables.putAll(defaults);
    if (attempt.id().hasElement()) {
      // A map element's input lists hold only its own value, so its index is 0.
      variables.put("BATCH_JOB_ARRAY_INDEX_VAR_NAME", INDEX);
      variables.put(INDEX, "0");
    }
    return variables;
  }

  private static String pageOf(Attempt attempt) {
    WorkflowExecutionIdentifier execution = attempt.execution().getId();
    return "/projects/%s/domains/%s/executions/%s/nodeId/%s/nodes"
        .formatted(
            execution.getProject(),
            execution.getDomain(),
            execution.getName(),
            attempt.id().getNodeId());
  }

  private static Map<String, String> identity(Attempt attempt) {
    WorkflowExecutionIdentifier execution = attempt.execution().getId();
    Identifier workflow = attempt.launch().getWorkflow();
    Identifier task = attempt.template().getId();
    return Map.of(
        "FLYTE_INTERNAL_EXECUTION_ID", execution.getName(),
        "FLYTE_INTERNAL_EXECUTION_PROJECT", execution.getProject(),
        "FLYTE_INTERNAL_EXECUTION_DOMAIN", execution.getDomain(),
        "FLYTE_INTERNAL_EXECUTION_WORKFLOW",
            String.join(":", workflow.getProject(), workflow.getDomain(), workflow.getName()),
        "FLYTE_INTERNAL_TASK_PROJECT", task.getProject(),
        "FLYTE_INTERNAL_TASK_DOMAIN", task.getDomain(),
        "FLYTE_INTERNAL_TASK_NAME", task.getName(),
        "FLYTE_INTERNAL_TASK_VERSION", task.getVersion(),
        "FLYTE_ATTEMPT_NUMBER", Integer.toUnsignedString(attempt.id().getAttempt()));
  }
}
