package turboprop.admin.operate.retention;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.protobuf.ByteString;
import flyteidl.admin.TaskCreateRequest;
import flyteidl.admin.WorkflowCreateRequest;
import flyteidl.core.Identifier;
import flyteidl.core.ResourceType;
import flyteidl.core.TypedInterface;
import io.quarkus.test.junit.QuarkusTest;
import jakarta.inject.Inject;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import turboprop.admin.launch.launcher.LaunchDriver;
import turboprop.admin.testing.AdminClient;
import turboprop.admin.testing.FakeCluster;
import turboprop.admin.testing.TransitionScript;
import turboprop.runtime.blob.BlobStore;
import turboprop.runtime.machine.ExecutionFolders;
import turboprop.v1.DeleteExecutionRequest;
import turboprop.workflow.types.Literals;

@QuarkusTest
class RegisteredPointersTest {
  @Inject AdminClient client;
  @Inject LaunchDriver driver;
  @Inject FakeCluster fakeCluster;
  @Inject BlobStore store;

  @Test
  void whatIsRegisteredKeepsItsFilesAlsoIfItCameAfterAnEarlierSweep() {
    for (int sweep = 0; sweep < 2; sweep++) {
      String project = client.newProject();
      TransitionScript script =
          fakeCluster.execution(project).begins().succeeds(TransitionScript.data(1));
      fakeCluster.record(script);
      String ofPlan = file(script, "n0");
      String ofWorkflow = file(script, "n1");
      String ofTask = file(script, "n2");
      String unused = file(script, "n3");
      driver.plan(
          project,
          spec ->
              spec.clearDefaultInputs()
                  .getFixedInputsBuilder()
                  .putLiterals("text", Literals.of(ofPlan)));
      registerWorkflow(driver.task(project), ofWorkflow);
      registerTask(driver.task(project), ofTask);

      client
          .turboprop()
          .deleteExecution(DeleteExecutionRequest.newBuilder().setId(script.id()).build());

      FakeCluster.until(() -> isSwept(script));
      assertThat(Path.of(unused)).doesNotExist();
      assertThat(List.of(ofPlan, ofWorkflow, ofTask)).allMatch(uri -> Files.exists(Path.of(uri)));
    }
  }

  private boolean isSwept(TransitionScript script) {
    String pending = "select from admin.deleted_executions where uid = $1 and spared is null";
    return fakeCluster.sql(pending, script.info().getRef().getUid()).rowCount() == 0;
  }

  private String file(TransitionScript script, String node) {
    String folder = ExecutionFolders.rawData(store.root(), "", script.info().getRef());
    String uri = Path.of(folder, node, "0", "model.bin").toString();
    store.write(uri, ByteString.copyFromUtf8("weights")).await().indefinitely();
    return uri;
  }

  private void registerWorkflow(Identifier task, String constant) {
    var request =
        WorkflowCreateRequest.newBuilder()
            .setId(task.toBuilder().setResourceType(ResourceType.WORKFLOW));
    var node =
        request
            .getSpecBuilder()
            .getTemplateBuilder()
            .setId(request.getId())
            .setInterface(TypedInterface.getDefaultInstance())
            .addNodesBuilder()
            .setId("n0");
    node.getTaskNodeBuilder().setReferenceId(task);
    node.addInputsBuilder()
        .setVar("text")
        .getBindingBuilder()
        .setScalar(Literals.of(constant).getScalar());
    client.admin().createWorkflow(request.build());
  }

  private void registerTask(Identifier like, String argument) {
    var request = TaskCreateRequest.newBuilder().setId(like.toBuilder().setVersion("2"));
    var template =
        request
            .getSpecBuilder()
            .getTemplateBuilder()
            .setId(request.getId())
            .setType("echo")
            .setInterface(TypedInterface.getDefaultInstance());
    template.getMetadataBuilder().getRuntimeBuilder().setVersion("1");
    template.getContainerBuilder().setImage("image").addArgs(argument);
    client.admin().createTask(request.build());
  }
}
