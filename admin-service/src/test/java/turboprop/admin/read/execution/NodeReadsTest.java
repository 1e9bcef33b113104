package turboprop.admin.read.execution;

import static flyteidl.core.NodeExecution.Phase.DYNAMIC_RUNNING;
import static flyteidl.core.NodeExecution.Phase.QUEUED;
import static flyteidl.core.NodeExecution.Phase.RUNNING;
import static flyteidl.core.NodeExecution.Phase.SUCCEEDED;
import static io.grpc.Status.Code.NOT_FOUND;
import static org.assertj.core.api.Assertions.assertThat;
import static turboprop.admin.testing.AdminClient.refused;
import static turboprop.admin.testing.Story.report;
import static turboprop.admin.testing.Story.task;

import flyteidl.admin.GetDynamicNodeWorkflowRequest;
import flyteidl.admin.NodeExecution;
import flyteidl.admin.NodeExecutionForTaskListRequest;
import flyteidl.admin.NodeExecutionGetDataRequest;
import flyteidl.admin.NodeExecutionGetRequest;
import flyteidl.admin.NodeExecutionList;
import flyteidl.admin.NodeExecutionListRequest;
import flyteidl.admin.Reason;
import flyteidl.admin.Sort;
import flyteidl.admin.TaskExecutionClosure;
import flyteidl.admin.TaskExecutionGetRequest;
import flyteidl.admin.TaskExecutionListRequest;
import flyteidl.core.CompiledWorkflowClosure;
import flyteidl.core.TaskExecution;
import flyteidl.core.TaskExecutionIdentifier;
import flyteidl.core.TaskLog;
import flyteidl.event.ExternalResourceInfo;
import io.quarkus.test.junit.QuarkusTest;
import java.util.List;
import org.junit.jupiter.api.Test;
import turboprop.admin.testing.AdminClient;
import turboprop.admin.testing.Stage;
import turboprop.admin.testing.Story;
import turboprop.runtime.blob.Blobs;
import turboprop.v1.AttemptChanged;
import turboprop.v1.BlobRef;
import turboprop.v1.NodeChanged;
import turboprop.v1.Transition;

@QuarkusTest
class NodeReadsTest {
  private final Stage stage;
  private final AdminClient client;
  private final Blobs blobs;

  NodeReadsTest(Stage stage, AdminClient client, Blobs blobs) {
    this.stage = stage;
    this.client = client;
    this.blobs = blobs;
  }

  @Test
  void flytesApiShowsAttemptsAsFlyteWould() {
    Story story =
        stage.execution().begins().then(task("dynamic", RUNNING)).then(task("job", RUNNING));
    stage.record(
        story.attempt(
            "dynamic",
            0,
            report(TaskExecution.Phase.RUNNING)
                .setFutures(BlobRef.newBuilder().setUri("futures"))));
    var afterGraph =
        AttemptChanged.newBuilder()
            .setId(Story.by("dynamic"))
            .setAfterGraph(true)
            .setReport(report(TaskExecution.Phase.FAILED));
    story.then(Transition.newBuilder().setAttemptChanged(afterGraph));
    var cancelled = report(TaskExecution.Phase.ABORTED).setAbortedElsewhere(true);
    cancelled.getErrorBuilder().setMessage("cancelled");
    stage.record(story.attempt("job", 0, cancelled));

    assertThat(List.of("dynamic", "job"))
        .map(
            node ->
                client
                    .admin()
                    .getTaskExecution(
                        TaskExecutionGetRequest.newBuilder().setId(attempt(story, node, 0)).build())
                    .getClosure()
                    .getPhase())
        .containsExactly(TaskExecution.Phase.SUCCEEDED, TaskExecution.Phase.FAILED);
  }

  @Test
  void nodesAreListedByParentAndByTheAttemptThatMadeThem() {
    Story story = stage.execution().begins().then(task("n1", RUNNING)).then(task("n0", SUCCEEDED));
    story.attempt("n1", 1, report(TaskExecution.Phase.SUCCEEDED));
    story.then(task("old", SUCCEEDED).setParentNodeId("n1"));
    stage.record(story.then(task("new", QUEUED).setParentNodeId("n1").setParentAttempt(1)));

    assertThat(ids(nodes(story))).containsExactly("n1", "n0");
    assertThat(ids(nodes(story).setSortBy(Sort.newBuilder().setKey("created_at"))))
        .containsExactly("n0", "n1");
    assertThat(
            ids(
                nodes(story)
                    .setFilters("eq(phase,RUNNING)+eq(execution.phase,RUNNING)+lt(duration,1)")))
        .containsExactly("n1");
    assertThat(ids(nodes(story).setUniqueParentId("n1"))).containsExactly("old", "new");
    assertThat(ids(nodes(story).setUniqueParentId("n0"))).isEmpty();
    refused(NOT_FOUND, () -> ids(nodes(story).setUniqueParentId("n7"))).contains("n7");
    var forTask =
        NodeExecutionForTaskListRequest.newBuilder().setTaskExecutionId(attempt(story, "n1", 1));
    assertThat(ids(client.admin().listNodeExecutionsForTask(forTask.setLimit(5).build())))
        .containsExactly("new");
    assertThat(node(story, "new").getMetadata().getRetryGroup()).isEqualTo("1");
  }

  @Test
  void aDynamicNodeIsAParentExactlyWhileItsDataHasAGraph() {
    var graph = CompiledWorkflowClosure.newBuilder();
    graph.getPrimaryBuilder().getTemplateBuilder().getIdBuilder().setName("dynamic_n0");
    BlobRef stored = blobs.store(graph.build().toByteString()).await().indefinitely();
    Story story = stage.execution().begins();
    var getGraph = GetDynamicNodeWorkflowRequest.newBuilder().setId(story.id("n0")).build();

    stage.record(story.then(task("n0", RUNNING).setKind(NodeChanged.Kind.DYNAMIC)));
    assertThat(node(story, "n0").getMetadata().getIsParentNode()).isFalse();
    refused(NOT_FOUND, () -> client.admin().getDynamicNodeWorkflow(getGraph));

    stage.record(story.then(task("n0", DYNAMIC_RUNNING).setDynamicWorkflow(stored)));
    stage.record(story.then(task("n0", RUNNING)));
    assertThat(node(story, "n0").getMetadata().getIsParentNode()).isTrue();
    var getData = NodeExecutionGetDataRequest.newBuilder().setId(story.id("n0")).build();
    assertThat(
            client.admin().getNodeExecutionData(getData).getDynamicWorkflow().getCompiledWorkflow())
        .isEqualTo(client.admin().getDynamicNodeWorkflow(getGraph).getCompiledWorkflow())
        .isEqualTo(graph.build());

    BlobRef huge = stored.toBuilder().setSize(30 << 20).build();
    stage.record(story.then(task("n0", DYNAMIC_RUNNING).setDynamicWorkflow(huge)));
    assertThat(node(story, "n0").getMetadata().getIsParentNode()).isFalse();
    assertThat(client.admin().getNodeExecutionData(getData).hasDynamicWorkflow()).isFalse();
  }

  @Test
  void aLaunchPlanNodeNamesOnlyAChildThatCanBeFetched() {
    Story child = stage.execution();
    Story story = stage.execution().begins();
    story.then(task("n0", RUNNING).setKind(NodeChanged.Kind.LAUNCH_PLAN).setChild(child.id()));
    var refusedChild = child.id().toBuilder().setName("refused");
    stage.record(
        story.then(
            task("n1", RUNNING).setKind(NodeChanged.Kind.LAUNCH_PLAN).setChild(refusedChild)));

    assertThat(node(story, "n0").getClosure().getWorkflowNodeMetadata().getExecutionId())
        .isEqualTo(child.id());
    assertThat(node(story, "n1").getClosure().hasWorkflowNodeMetadata()).isFalse();
  }

  @Test
  void anAttemptGathersReasonsAndShowsTheLogsOfItsPhase() {
    List<TaskLog> logs =
        List.of(
            TaskLog.newBuilder().setName("queue").setShowWhilePending(true).build(),
            TaskLog.newBuilder().setName("live").setHideOnceFinished(true).build());
    Story story = stage.execution().begins().then(task("n0", RUNNING));

    stage.record(
        story.attempt("n0", 0, report(TaskExecution.Phase.QUEUED).setReason("a").addAllLogs(logs)));
    assertThat(closure(story).getLogsList()).isEqualTo(logs.subList(0, 1));
    stage.record(
        story.attempt(
            "n0", 0, report(TaskExecution.Phase.RUNNING).setReason("a").addAllLogs(logs)));
    assertThat(closure(story).getLogsList()).isEqualTo(logs);
    stage.record(
        story.attempt("n0", 0, report(TaskExecution.Phase.FAILED).setReason("b").addAllLogs(logs)));
    assertThat(closure(story).getLogsList()).isEqualTo(logs.subList(0, 1));

    assertThat(closure(story).getReasonsList())
        .extracting(Reason::getMessage)
        .containsExactly("a", "b");
    assertThat(closure(story).getDuration().getSeconds()).isEqualTo(1);
    var list =
        TaskExecutionListRequest.newBuilder()
            .setNodeExecutionId(story.id("n0"))
            .setLimit(5)
            .setFilters("eq(task.name,train)+eq(node_execution.phase,RUNNING)+eq(phase_version,2)");
    assertThat(client.admin().listTaskExecutions(list.build()).getTaskExecutionsCount()).isOne();
  }

  @Test
  void ofAMapTooLargeToShowTheFailuresAreAmongThoseShown() {
    Story story =
        stage.execution().begins().then(task("n0", RUNNING).setKind(NodeChanged.Kind.MAP));
    story.attempt("n0", 0, report(TaskExecution.Phase.RUNNING));
    for (int i = 0; i < 10_010; i++) {
      story.element(
          "n0", i, i == 10_005 ? TaskExecution.Phase.FAILED : TaskExecution.Phase.SUCCEEDED);
    }
    stage.record(story);

    List<ExternalResourceInfo> shown = closure(story).getMetadata().getExternalResourcesList();
    assertThat(shown.size()).isEqualTo(10_000);
    assertThat(shown.get(9_998).getIndex()).isEqualTo(9_998);
    assertThat(shown.get(9_999).getIndex()).isEqualTo(10_005);
    assertThat(shown.get(9_999).getPhase()).isEqualTo(TaskExecution.Phase.FAILED);
    assertThat(node(story, "n0").getMetadata().getIsArray()).isTrue();
  }

  private TaskExecutionClosure closure(Story story) {
    var request = TaskExecutionGetRequest.newBuilder().setId(attempt(story, "n0", 0));
    return client.admin().getTaskExecution(request.build()).getClosure();
  }

  private static TaskExecutionIdentifier attempt(Story story, String node, int number) {
    return TaskExecutionIdentifier.newBuilder()
        .setNodeExecutionId(story.id(node))
        .setRetryAttempt(number)
        .build();
  }

  private NodeExecution node(Story story, String id) {
    return client
        .admin()
        .getNodeExecution(NodeExecutionGetRequest.newBuilder().setId(story.id(id)).build());
  }

  private static NodeExecutionListRequest.Builder nodes(Story story) {
    return NodeExecutionListRequest.newBuilder().setWorkflowExecutionId(story.id()).setLimit(10);
  }

  private List<String> ids(NodeExecutionListRequest.Builder request) {
    return ids(client.admin().listNodeExecutions(request.build()));
  }

  private static List<String> ids(NodeExecutionList list) {
    return list.getNodeExecutionsList().stream().map(node -> node.getId().getNodeId()).toList();
  }
}
