package turboprop.admin.read.execution;

import static flyteidl.core.NodeExecution.Phase.QUEUED;
import static flyteidl.core.NodeExecution.Phase.SUCCEEDED;
import static io.grpc.Status.Code.INVALID_ARGUMENT;
import static io.grpc.Status.Code.NOT_FOUND;
import static org.assertj.core.api.Assertions.assertThat;
import static turboprop.admin.testing.AdminClient.refused;
import static turboprop.admin.testing.TransitionScript.data;
import static turboprop.admin.testing.TransitionScript.report;
import static turboprop.admin.testing.TransitionScript.task;

import flyteidl.admin.Execution;
import flyteidl.admin.ExecutionState;
import flyteidl.admin.ExecutionUpdateRequest;
import flyteidl.admin.NamedEntityIdentifier;
import flyteidl.admin.ResourceListRequest;
import flyteidl.admin.WorkflowExecutionGetMetricsRequest;
import flyteidl.core.ExecutionError;
import flyteidl.core.Span;
import flyteidl.core.TaskExecution;
import flyteidl.core.WorkflowExecution;
import io.quarkus.test.junit.QuarkusTest;
import java.util.List;
import java.util.UUID;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;
import turboprop.admin.testing.AdminClient;
import turboprop.admin.testing.FakeCluster;
import turboprop.admin.testing.TransitionScript;
import turboprop.v1.ExecutionChanged;

@QuarkusTest
class ExecutionReadsTest {
  private final String project = "p" + UUID.randomUUID();
  private final FakeCluster fakeCluster;
  private final AdminClient client;

  ExecutionReadsTest(FakeCluster fakeCluster, AdminClient client) {
    this.fakeCluster = fakeCluster;
    this.client = client;
  }

  @Test
  void executionsAreFilteredByTheirOwnFieldsAndByWhatTheyRan() {
    TransitionScript good = fakeCluster.execution(project).begins().succeeds(data(1));
    TransitionScript bad =
        fails(fakeCluster.execution(project).begins().then(task("n0", QUEUED)), "boom");
    TransitionScript open = fakeCluster.execution(project).begins();
    fakeCluster.record(good, bad, open);

    assertThat(names("")).isEqualTo(names(good, bad, open));
    assertThat(names("value_in(phase,FAILED;RUNNING)")).isEqualTo(names(bad, open));
    assertThat(names("gt(duration,1s)")).isEqualTo(names(bad));
    assertThat(names("eq(error_kind,USER)+eq(execution.error_code,Oops)")).isEqualTo(names(bad));
    assertThat(
            names(
                "eq(user,ada)+eq(mode,0)+eq(cluster,stories)+gte(started_at,2023-01-01T00:00:00Z)"))
        .hasSize(3);
    assertThat(names("eq(launch_plan.name,plan)+eq(workflow.version,1)")).hasSize(3);
    assertThat(names("eq(task.name,plan)")).isEmpty();
    assertThat(names("eq(launch_plan.state,1)+eq(workflow.short_description,x)")).isEmpty();
    refused(INVALID_ARGUMENT, () -> names("eq(spec,1)")).contains("execution_name");
  }

  @Test
  void tagTermsTestOneTagOfOneExecutionAndRepeatNoRow() {
    TransitionScript tagged = fakeCluster.execution(project);
    fakeCluster.execution(project);
    fakeCluster.sql(
        "insert into admin.execution_tags select id, k, v from admin.executions,"
            + " (values ('team', 'red'), ('tier', 'gold')) t (k, v) where name = $1",
        tagged.id().getName());

    assertThat(names("value_in(execution_tag.key,team;tier)")).isEqualTo(names(tagged));
    assertThat(names("eq(admin_tag.name,tier)")).isEqualTo(names(tagged));
    assertThat(names("eq(execution_tag.key,team)+eq(execution_tag.value,gold)")).isEmpty();
  }

  @Test
  void archivedExecutionsAreHiddenUnlessAskedFor() {
    TransitionScript script = fakeCluster.execution(project);
    setState(script, ExecutionState.EXECUTION_ARCHIVED);
    assertThat(names("")).isEmpty();
    assertThat(names("eq(state,1)")).isEqualTo(names(script));
    assertThat(fakeCluster.seen(script).getClosure().getStateChangeDetails().getState())
        .isEqualTo(ExecutionState.EXECUTION_ARCHIVED);

    setState(script, ExecutionState.EXECUTION_ACTIVE);
    assertThat(names("")).isEqualTo(names(script));
    refused(
        NOT_FOUND,
        () -> setState(new TransitionScript(project, "no"), ExecutionState.EXECUTION_ACTIVE));
  }

  @Test
  void aListCutsAnErrorBetweenCharactersAndGetDoesNot() {
    String message = "a" + "😀".repeat(100);
    TransitionScript script = fails(fakeCluster.execution(project).begins(), message);
    fakeCluster.record(script);

    assertThat(list("").get(0).getClosure().getError().getMessage())
        .isEqualTo("a" + "😀".repeat(24));
    assertThat(fakeCluster.seen(script).getClosure().getError().getMessage()).isEqualTo(message);
  }

  @Test
  void metricsAccountForAllOfAnExecutionsTime() {
    TransitionScript script = fakeCluster.execution().begins().then(task("n0", QUEUED));
    script.attempt("n0", 0, report(TaskExecution.Phase.QUEUED));
    script.attempt("n0", 0, report(TaskExecution.Phase.RUNNING));
    script.attempt("n0", 0, report(TaskExecution.Phase.FAILED));
    script.attempt("n0", 1, report(TaskExecution.Phase.RUNNING));
    script.attempt("n0", 1, report(TaskExecution.Phase.SUCCEEDED));
    fakeCluster.record(script.then(task("n0", SUCCEEDED)).succeeds(data(1)));

    assertThat(metrics(script, 0)).isEqualTo("WORKFLOW_ID 10");
    assertThat(metrics(script, 1))
        .isEqualTo("WORKFLOW_ID 10 (EXECUTION_SETUP 3, NODE_ID 6, EXECUTION_TEARDOWN 1)");
    assertThat(metrics(script, -1))
        .contains(
            "NODE_ID 6 (NODE_SETUP 1, TASK_ID 2 (TASK_SETUP 1, TASK_RUNTIME 1), NODE_RESET 1,"
                + " TASK_ID 1 (TASK_RUNTIME 1), NODE_TEARDOWN 1)");
  }

  private String metrics(TransitionScript script, int depth) {
    var request =
        WorkflowExecutionGetMetricsRequest.newBuilder().setId(script.id()).setDepth(depth);
    return outline(client.admin().getExecutionMetrics(request.build()).getSpan());
  }

  private static String outline(Span span) {
    String name = span.hasOperationId() ? span.getOperationId() : span.getIdCase().name();
    String head = name + " " + (span.getEndTime().getSeconds() - span.getStartTime().getSeconds());
    return span.getSpansCount() == 0
        ? head
        : span.getSpansList().stream()
            .map(ExecutionReadsTest::outline)
            .collect(Collectors.joining(", ", head + " (", ")"));
  }

  private static TransitionScript fails(TransitionScript script, String message) {
    return script.then(
        ExecutionChanged.newBuilder()
            .setPhase(WorkflowExecution.Phase.FAILED)
            .setError(
                ExecutionError.newBuilder()
                    .setKind(ExecutionError.ErrorKind.USER)
                    .setCode("Oops")
                    .setMessage(message)));
  }

  private void setState(TransitionScript script, ExecutionState state) {
    client
        .admin()
        .updateExecution(
            ExecutionUpdateRequest.newBuilder().setId(script.id()).setState(state).build());
  }

  private List<Execution> list(String filters) {
    var scope = NamedEntityIdentifier.newBuilder().setProject(project).setDomain("development");
    var request = ResourceListRequest.newBuilder().setId(scope).setLimit(10).setFilters(filters);
    return client.admin().listExecutions(request.build()).getExecutionsList();
  }

  private List<String> names(String filters) {
    return list(filters).stream().map(execution -> execution.getId().getName()).toList();
  }

  private static List<String> names(TransitionScript... stories) {
    return List.of(stories).stream().map(script -> script.id().getName()).toList();
  }
}
