package turboprop.workflow.compiler;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static turboprop.workflow.Samples.INT;
import static turboprop.workflow.Samples.bind;
import static turboprop.workflow.Samples.id;
import static turboprop.workflow.Samples.json;
import static turboprop.workflow.Samples.promise;
import static turboprop.workflow.Samples.task;

import com.google.protobuf.Struct;
import flyteidl.core.Container;
import flyteidl.core.Identifier;
import flyteidl.core.K8sPod;
import flyteidl.core.ResourceType;
import flyteidl.core.Resources;
import flyteidl.core.Resources.ResourceEntry;
import flyteidl.core.Resources.ResourceName;
import flyteidl.core.TaskTemplate;
import flyteidl.core.WorkflowTemplate;
import java.math.BigDecimal;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import turboprop.workflow.ValidationException;

class TaskCompilerTest {
  private static final TaskTemplate TASK =
      task("my_module.add", Map.of("a", INT, "b", INT), Map.of("o0", INT));
  private static final ResourceCeilings CEILINGS =
      new ResourceCeilings(Map.of(ResourceName.CPU, Quantity.parse("2")));

  @ParameterizedTest
  @CsvSource({
    "500m, 0.5",
    "1.5Gi, 1610612736",
    "2k, 2000",
    "1E, 1e18",
    "1E3, 1000",
    "12e-1, 1.2",
    ".5, 0.5",
    "+3n, 3e-9"
  })
  void quantitiesAreExact(String text, BigDecimal amount) {
    assertThat(Quantity.parse(text).amount()).isEqualByComparingTo(amount);
  }

  @ParameterizedTest
  @ValueSource(strings = {"", "1GB", "1K", "-1", "1 ", "Gi", "1e999999999"})
  void otherTextIsNoQuantity(String text) {
    assertThatThrownBy(() -> Quantity.parse(text)).hasMessageContaining("is not a quantity");
  }

  @Test
  void onlyTheIdChangesAndNoLimitAppliesUnlessConfigured() {
    TaskTemplate huge = requesting(ResourceName.CPU, "512", "1024");
    Identifier id = id(ResourceType.TASK, "renamed");
    assertThat(TaskCompiler.compile(id, huge, ResourceCeilings.NONE).getTemplate())
        .isEqualTo(huge.toBuilder().setId(id).build());
  }

  @ParameterizedTest
  @CsvSource(
      quoteCharacter = '"',
      value = {
        "CPU, 500m, 100m, the cpu request 500m is above its limit 100m",
        "CPU, 1, 2001m, the cpu limit 2001m is above the platform's limit 2",
        "MEMORY, 1Gi, 1G, the memory request 1Gi is above its limit 1G",
        "GPU, 1, 2, the gpu request 1 must equal its limit 2",
        "GPU, 0.5, 0.5, the gpu request 0.5 is not a whole number",
        "MEMORY, lots, 1G, the memory request 'lots' is not a quantity"
      })
  void resourcesAreChecked(ResourceName resource, String request, String limit, String problem) {
    assertThatThrownBy(
            () ->
                TaskCompiler.compile(TASK.getId(), requesting(resource, request, limit), CEILINGS))
        .isInstanceOf(ValidationException.class)
        .hasMessageContaining(problem);
  }

  @Test
  void everyMissingPartIsNamed() {
    TaskTemplate bare =
        TaskTemplate.newBuilder()
            .setInterface(TASK.getInterface())
            .setContainer(Container.getDefaultInstance())
            .build();
    assertThat(TaskCompiler.problems(bare, CEILINGS))
        .containsExactly(
            "the type is missing",
            "the metadata is missing",
            "the container has no image",
            "a container with inputs or outputs needs a command or args");
  }

  @Test
  void eachContainerOfAPodIsChecked() {
    Struct spec =
        json(
            "containers",
            List.of(
                json("name", "primary", "resources", json("limits", json("cpu", 4))),
                json("name", "Side_Car")));
    assertThat(
            TaskCompiler.problems(
                TASK.toBuilder().setK8SPod(K8sPod.newBuilder().setPodSpec(spec)).build(), CEILINGS))
        .containsExactly(
            "container 'primary': the cpu limit 4.0 is above the platform's limit 2",
            "container 'Side_Car': the name must be 1 to 63 lower-case letters, digits and inner hyphens");
  }

  @Test
  void anEchoTaskHasAtMostOneInput() {
    assertThat(TaskCompiler.problems(TASK.toBuilder().setType("echo").build(), CEILINGS))
        .singleElement()
        .asString()
        .contains("at most one input");
  }

  @Test
  void aTaskRunsAloneInAGeneratedWorkflow() {
    WorkflowTemplate workflow = SingleTaskWorkflow.compile(TASK).getPrimary().getTemplate();
    assertThat(workflow.getId()).isEqualTo(id(ResourceType.WORKFLOW, ".flytegen.my_module.add"));
    assertThat(workflow.getInterface()).isEqualTo(TASK.getInterface());
    assertThat(workflow.getOutputsList()).containsExactly(bind("o0", promise("mymoduleadd", "o0")));
    assertThat(workflow.getNodes(2).getInputsList())
        .containsExactly(
            bind("a", promise("start-node", "a")), bind("b", promise("start-node", "b")));
    assertThat(workflow.getNodes(2).getMetadata().getRetries().getRetries()).isEqualTo(3);
  }

  private static TaskTemplate requesting(ResourceName resource, String request, String limit) {
    TaskTemplate.Builder task = TASK.toBuilder();
    task.getContainerBuilder()
        .setResources(
            Resources.newBuilder()
                .addRequests(ResourceEntry.newBuilder().setName(resource).setValue(request))
                .addLimits(ResourceEntry.newBuilder().setName(resource).setValue(limit)));
    return task.build();
  }
}
