package turboprop.gateway.core.task;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import turboprop.runtime.config.Configuration;
import turboprop.v1.LaunchAttempt;

class TaskEnvironmentTest {
  private static final String LINK = "FLYTE_EXECUTION_URL";
  private static final String CONSOLE = "flyteadmin: {consoleUrl: 'https://example.org/console/'}";

  @Test
  void aTaskThatAsksGetsItsPageInTheConsoleIfThereIsOne() {
    LaunchAttempt.Builder asking = Samples.launch();
    asking.getTemplateBuilder().putConfig("link_type", "wandb-execution-id");

    assertThat(variables(CONSOLE, asking))
        .containsEntry(
            LINK,
            "https://example.org/console/projects/p/domains/d/executions/run/nodeId/n0/nodes");
    assertThat(variables(CONSOLE, Samples.launch())).doesNotContainKey(LINK);
    assertThat(variables("", asking)).doesNotContainKey(LINK);
  }

  private static Map<String, String> variables(String yaml, LaunchAttempt.Builder launch) {
    return TaskEnvironment.read(Configuration.parse("f.yaml", yaml))
        .of(Samples.attempt("n0", launch), List.of());
  }
}
