package turboprop.admin.read.execution;

import static flyteidl.core.NodeExecution.Phase.DYNAMIC_RUNNING;
import static flyteidl.core.NodeExecution.Phase.QUEUED;
import static flyteidl.core.NodeExecution.Phase.RUNNING;
import static flyteidl.core.NodeExecution.Phase.SUCCEEDED;
import static io.grpc.Status.Code.NOT_FOUND;
import static org.assertj.core.api.Assertions.assertThat;
import static turboprop.admin.testing.AdminClient.refused;
import static turboprop.admin.testing.TransitionScript.report;
import static turboprop.admin.testing.TransitionScript.task;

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
import turboprop.admin.testing.FakeCluster;
import turboprop.admin.testing.TransitionScript;
import turboprop.runtime.blob.Blobs;
import turboprop.v1.AttemptChanged;
import turboprop.v1.BlobRef;
import turboprop.v1.NodeChanged;
import turboprop.v1.Transition;

@QuarkusTest
class NodeReadsTest {
  private final FakeCluster fakeCluster;
  private final AdminClient client;
  private final Blobs blobs;

  NodeReadsTest(FakeCluster fakeCluster, AdminClient client, Blobs blobs) {
    this.fakeCluster = fakeCluster;
    this.client = client;
    this.blobs = blobs;
  }

  @Test
  void flytesApiShowsAttemptsAsFlyteWould() {
    TransitionScript script =
        fakeCluster.execution().begins().then(task("dynamic", RUNNING)).then(task("job", RUNNING));
    fakeCluster.record(
        script.attempt(
            "dynamic",
            0,
            report(TaskExecution.Phase.RUNNING)
                .setFutures(BlobRef.newBuilder().setUri("futures"))));
    var afterGraph =
        AttemptChanged.newBuilder()
            .setId(TransitionScript.by("dynamic"))
            .setAfterGraph(true)
            .setReport(report(TaskExecution.Phase.FAILED));
    script.then(Transition.newBuilder().setAttemptChanged(afterGraph));
    var cancelled = report(TaskExecution.Phase.ABORTED).setAbortedElsewhere(true);
    cancelled.getErrorBuilder().setMessage("cancelled");
    fakeCluster.record(script.attempt("job", 0, cancelled));

    assertThat(List.of("dynamic", "job"))
        .map(
            node ->
                client
                    .admin()
                    .getTaskExecution(
                        TaskExecutionGetRequest.newBuilder()
                            .setId(attempt(script, node, 0))
                            .build())
                    .getClosure()
                    .getPhase())
        .containsExactly(TaskExecution.Phase.SUCCEEDED, TaskExecution.Phase.FAILED);
  }

  @Test
  void nodesAreListedByParentAndByTheAttemptThatMadeThem() {
    TransitionScript script =
        fakeCluster.execution().begins().then(task("n1", RUNNING)).then(task("n0", SUCCEEDED));
    script.attempt("n1", 1, report(TaskExecution.Phase.SUCCEEDED));
    script.then(task("old", SUCCEEDED).setParentNodeId("n1"));
    fakeCluster.record(script.then(task("new", QUEUED).setParentNodeId("n1").setParentAttempt(1)));

    assertThat(ids(nodes(script))).containsExactly("n1", "n0");
    assertThat(ids(nodes(script).setSortBy(Sort.newBuilder().setKey("created_at"))))
        .containsExactly("n0", "n1");
    assertThat(
            ids(
                nodes(script)
                    .setFilters("eq(phase,RUNNING)+eq(execution.phase,RUNNING)+lt(duration,1)")))
        .containsExactly("n1");
    assertThat(ids(nodes(script).setUniqueParentId("n1"))).containsExactly("old", "new");
    assertThat(ids(nodes(script).setUniqueParentId("n0"))).isEmpty();
    refused(NOT_FOUND, () -> ids(nodes(script).setUniqueParentId("n7"))).contains("n7");
    var forTask =
        NodeExecutionForTaskListRequest.newBuilder().setTaskExecutionId(attempt(script, "n1", 1));
    assertThat(ids(client.admin().listNodeExecutionsForTask(forTask.setLimit(5).build())))
        .containsExactly("new");
    assertThat(node(script, "new").getMetadata().getRetryGroup()).isEqualTo("1");
  }

  @Test
  void aDynamicNodeIsAParentExactlyWhileItsDataHasAGraph() {
    var graph = CompiledWorkflowClosure.newBuilder();
    graph.getPrimaryBuilder().getTemplateBuilder().getIdBuilder().setName("dynamic_n0");
    BlobRef stored = blobs.store(graph.build().toByteString()).await().indefinitely();
    TransitionScript script = fakeCluster.execution().begins();
    var getGraph = GetDynamicNodeWorkflowRequest.newBuilder().setId(script.id("n0")).build();

    fakeCluster.record(script.then(task("n0", RUNNING).setKind(NodeChanged.Kind.DYNAMIC)));
    assertThat(node(script, "n0").getMetadata().getIsParentNode()).isFalse();
    refused(NOT_FOUND, () -> client.admin().getDynamicNodeWorkflow(getGraph));

    fakeCluster.record(script.then(task("n0", DYNAMIC_RUNNING).setDynamicWorkflow(stored)));
    fakeCluster.record(script.then(task("n0", RUNNING)));
    assertThat(node(script, "n0").getMetadata().getIsParentNode()).isTrue();
    var getData = NodeExecutionGetDataRequest.newBuilder().setId(script.id("n0")).build();
    assertThat(
            client.admin().getNodeExecutionData(getData).getDynamicWorkflow().getCompiledWorkflow())
        .isEqualTo(client.admin().getDynamicNodeWorkflow(getGraph).getCompiledWorkflow())
        .isEqualTo(graph.build());

    BlobRef huge = stored.toBuilder().setSize(30 << 20).build();
    fakeCluster.record(script.then(task("n0", DYNAMIC_RUNNING).setDynamicWorkflow(huge)));
    assertThat(node(script, "n0").getMetadata().getIsParentNode()).isFalse();
    assertThat(client.admin().getNodeExecutionData(getData).hasDynamicWorkflow()).isFalse();
  }

  @Test
  void aLaunchPlanNodeNamesOnlyAChildThatCanBeFetched() {
    TransitionScript child = fakeCluster.execution();
    TransitionScript script = fakeCluster.execution().begins();
    script.then(task("n0", RUNNING).setKind(NodeChanged.Kind.LAUNCH_PLAN).setChild(child.id()));
    var refusedChild = child.id().toBuilder().setName("refused");
    fakeCluster.record(
        script.then(
            task("n1", RUNNING).setKind(NodeChanged.Kind.LAUNCH_PLAN).setChild(refusedChild)));

    assertThat(node(script, "n0").getClosure().getWorkflowNodeMetadata().getExecutionId())
        .isEqualTo(child.id());
    assertThat(node(script, "n1").getClosure().hasWorkflowNodeMetadata()).isFalse();
  }

  @Test
  void anAttemptGathersReasonsAndShowsTheLogsOfItsPhase() {
    List<TaskLog> logs =
        List.of(
            TaskLog.newBuilder().setName("queue").setShowWhilePending(true).build(),
            TaskLog.newBuilder().setName("live").setHideOnceFinished(true).build());
    TransitionScript script = fakeCluster.execution().begins().then(task("n0", RUNNING));

    fakeCluster.record(
        script.attempt(
            "n0", 0, report(TaskExecution.Phase.QUEUED).setReason("a").addAllLogs(logs)));
    assertThat(closure(script).getLogsList()).isEqualTo(logs.subList(0, 1));
    fakeCluster.record(
        script.attempt(
            "n0", 0, report(TaskExecution.Phase.RUNNING).setReason("a").addAllLogs(logs)));
    assertThat(closure(script).getLogsList()).isEqualTo(logs);
    fakeCluster.record(
        script.attempt(
            "n0", 0, report(TaskExecution.Phase.FAILED).setReason("b").addAllLogs(logs)));
    assertThat(closure(script).getLogsList()).isEqualTo(logs.subList(0, 1));

    assertThat(closure(script).getReasonsList())
        .extracting(Reason::getMessage)
        .containsExactly("a", "b");
    assertThat(closure(script).getDuration().getSeconds()).isEqualTo(1);
    var list =
        TaskExecutionListRequest.newBuilder()
            .setNodeExecutionId(script.id("n0"))
            .setLimit(5)
            .setFilters("eq(task.name,train)+eq(node_execution.phase,RUNNING)+eq(phase_version,2)");
    assertThat(client.admin().listTaskExecutions(list.build()).getTaskExecutionsCount()).isOne();
    list.setFilters("eq(task.type,unregistered)");
    assertThat(client.admin().listTaskExecutions(list.build()).getTaskExecutionsCount()).isZero();
  }

  @Test
  void ofAMapTooLargeToShowTheFailuresAreAmongThoseShown() {
    TransitionScript script =
        fakeCluster.execution().begins().then(task("n0", RUNNING).setKind(NodeChanged.Kind.MAP));
    script.attempt("n0", 0, report(TaskExecution.Phase.RUNNING));
    for (int i = 0; i < 10_010; i++) {
      script.element(
          "n0", i, i == 10_005 ? TaskExecution.Phase.FAILED : TaskExecution.Phase.SUCCEEDED);
    }
    fakeCluster.record(script);

    List<ExternalResourceInfo> shown = closure(script).getMetadata().getExternalResourcesList();
    assertThat(shown.size()).isEqualTo(10_000);
    assertThat(shown.get(9_998).getIndex()).isEqualTo(9_998);
    assertThat(shown.get(9_999).getIndex()).isEqualTo(10_005);
    assertThat(shown.get(9_999).getPhase()).isEqualTo(TaskExecution.Phase.FAILED);
    assertThat(node(script, "n0").getMetadata().getIsArray()).isTrue();
  }

  private TaskExecutionClosure closure(TransitionScript script) {
    var request = TaskExecutionGetRequest.newBuilder().setId(attempt(script, "n0", 0));
    return client.admin().getTaskExecution(request.build()).getClosure();
  }

  private static TaskExecutionIdentifier attempt(TransitionScript script, String node, int number) {
    return TaskExecutionIdentifier.newBuilder()
        .setNodeExecutionId(script.id(node))
        .setRetryAttempt(number)
        .build();
  }

  private NodeExecution node(TransitionScript script, String id) {
    return client
        .admin()
        .getNodeExecution(NodeExecutionGetRequest.newBuilder().setId(script.id(id)).build());
  }

  private static NodeExecutionListRequest.Builder nodes(TransitionScript script) {
    return NodeExecutionListRequest.newBuilder().setWorkflowExecutionId(script.id()).setLimit(10);
  }

  private List<String> ids(NodeExecutionListRequest.Builder request) {
    return ids(client.admin().listNodeExecutions(request.build()));
  }

  private static List<String> ids(NodeExecutionList list) {
    return list.getNodeExecutionsList().stream().map(node -> node.getId().getNodeId()).toList();
  }
}
