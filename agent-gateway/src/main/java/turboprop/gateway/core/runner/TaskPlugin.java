package turboprop.gateway.core.runner;

import java.util.Set;

/**
 * A Flyte task plugin that a runner implements. Routing learns of a runner only through these.
 *
 * @param id the plugin's name in {@code tasks.task-plugins}, in lower case
 * @param ids that name, and any others that mean the same plugin
 * @param taskTypes the types that go to the plugin unless the settings say otherwise
 */
public record TaskPlugin(String id, Set<String> ids, Set<String> taskTypes) {
  /** Runs a task's own container. It also gets the types that nothing else serves. */
  public static final TaskPlugin CONTAINER =
      new TaskPlugin(
          "container",
          Set.of("container", "sidecar", "pod", "k8s-array"),
          Set.of(
              "",
              "container",
              "python-task",
              "raw-container",
              "sidecar",
              "container_array",
              "dynamic-task",
              "eager_failure_handler_task"));
}
