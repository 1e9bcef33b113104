package turboprop.admin.history.reconcile;

import static org.assertj.core.api.Assertions.assertThat;
import static turboprop.admin.launch.launcher.ParentNodes.node;
import static turboprop.admin.launch.launcher.ParentNodes.request;

import flyteidl.admin.SignalSetRequest;
import flyteidl.core.Identifier;
import flyteidl.core.NodeExecution;
import flyteidl.core.SimpleType;
import flyteidl.core.WorkflowExecution;
import flyteidl.core.WorkflowExecutionIdentifier;
import io.quarkus.test.junit.QuarkusTest;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.UUID;
import java.util.function.Predicate;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import turboprop.admin.launch.cluster.Clusters;
import turboprop.admin.launch.launcher.LaunchDriver;
import turboprop.admin.launch.launcher.ParentNodes;
import turboprop.admin.store.ExecutionProgressSql;
import turboprop.admin.testing.AdminClient;
import turboprop.admin.testing.FakeCluster;
import turboprop.admin.testing.HeartbeatSender;
import turboprop.admin.testing.TopicReader;
import turboprop.admin.testing.TransitionScript;
import turboprop.runtime.machine.Records;
import turboprop.runtime.machine.Topics;
import turboprop.state.v1.Outgoing;
import turboprop.v1.CacheLookupRequested;
import turboprop.v1.ExecutionChanged;
import turboprop.v1.ExecutionEvent;
import turboprop.v1.ExecutionInfo;
import turboprop.v1.SignalRequested;
import turboprop.v1.StatusCheck;
import turboprop.v1.StatusChecked;
import turboprop.v1.Transition;
import turboprop.workflow.Times;
import turboprop.workflow.types.Literals;
import turboprop.workflow.types.Types;

@QuarkusTest
class StatusChecksTest {
  private final AdminClient client;
  private final LaunchDriver driver;
  private final ParentNodes nodes;
  private final HeartbeatSender heartbeats;
  private final FakeCluster fakeCluster;
  private final TopicReader topicReader;
  private final Clusters clusters;
  private final StatusChecks checks;
  private final UnknownExecutions unknown;

  StatusChecksTest(
      AdminClient client,
      LaunchDriver driver,
      HeartbeatSender heartbeats,
      FakeCluster fakeCluster,
      TopicReader topicReader,
      Clusters clusters,
      StatusChecks checks,
      UnknownExecutions unknown) {
    this.client = client;
    this.driver = driver;
    this.nodes = new ParentNodes(driver);
    this.heartbeats = heartbeats;
    this.fakeCluster = fakeCluster;
    this.topicReader = topicReader;
    this.clusters = clusters;
    this.checks = checks;
    this.unknown = unknown;
  }

  @BeforeEach
  void clusterTakesChecks() {
    heartbeats.upAndTakingChecks("default");
    FakeCluster.until(() -> clusters.takingChecks().contains("default"));
  }

  @AfterEach
  void anOlderReplicaStopsTheChecks() {
    heartbeats.up("default");
    FakeCluster.until(() -> !clusters.takingChecks().contains("default"));
  }

  @Test
  void theSweepNamesAGapUntilItHasBeenRestated() {
    var id = launch();
    start(id, "a");
    driver.lose(id);
    driver.lose(id);
    start(id, "b");

    StatusCheck check = awaitCheck(id, StatusCheck::hasMissed);
    assertThat(check.getRecorded()).isEqualTo(4);
    assertThat(check.getMissed().getFirst()).isEqualTo(2);
    assertThat(check.getMissed().getLast()).isEqualTo(3);

    driver.lose(id);
    answer(id, StatusChecked.newBuilder().setRestatedThrough(3));
    start(id, "c");
    assertThat(check(id).getMissed().getFirst()).isEqualTo(2);
    assertThat(check(id).getMissed().getLast()).isEqualTo(5);

    answer(id, StatusChecked.newBuilder().setRestatedThrough(5));
    start(id, "d");
    assertThat(check(id).hasMissed()).isFalse();
  }

  @Test
  void aCheckListsWhatAdminHasOpenAndALeaseCanBeReleasedInAnswer() {
    Identifier plan = driver.plan(client.newProject());
    var id = driver.launch(plan);
    driver.succeed(nodes.launched(id, request("ended", plan)));
    nodes.launched(id, request("running", plan));
    var lease =
        CacheLookupRequested.newBuilder().setKey(UUID.randomUUID().toString()).setSerialize(true);
    for (String name : List.of("holder", "waiter")) {
      driver.report(
          id, Transition.newBuilder().setCacheLookupRequested(lease.setRequester(node(name))));
    }
    var gate = SignalRequested.newBuilder().setType(Types.simple(SimpleType.INTEGER));
    for (String name : List.of("set", "unset")) {
      driver.report(id, Transition.newBuilder().setSignalRequested(gate.setSignalId(name)));
    }
    start(id, "a");
    var signal = SignalSetRequest.newBuilder().setValue(Literals.of(1));
    signal.getIdBuilder().setExecutionId(id).setSignalId("set");
    client.signals().setSignal(signal.build());

    StatusCheck check = check(id);
    assertThat(check.getOpenChildrenList()).containsExactly(node("running"));
    assertThat(check.getLeaseHoldersList()).containsExactly(node("holder"));
    assertThat(check.getLeaseWaitersList()).containsExactly(node("waiter"));
    assertThat(check.getSetSignalsList()).containsExactly("set");

    answer(id, StatusChecked.newBuilder().addReleased(node("holder")));
    driver.event(id, event -> event.getCacheAnswered().getRequester().equals(node("waiter")));
  }

  @Test
  void anAcceptanceIsSentAgainOnlyWhileATombstoneWouldStopIt() {
    var id = launch();
    var row =
        fakeCluster
            .sql(ExecutionProgressSql.STATUS, (Object) new Long[] {rowOf(id)})
            .iterator()
            .next();
    var week = Duration.ofDays(7);

    assertThat(new UnfinishedExecution(row).records(Instant.now(), week))
        .extracting(Outgoing::getType)
        .containsExactly("turboprop.execution.accepted", "turboprop.execution.status_check");
    assertThat(new UnfinishedExecution(row).records(Instant.now().plus(week), week))
        .extracting(Outgoing::getType)
        .containsExactly("turboprop.execution.status_check");
    fakeCluster.sql(
        "update admin.executions set admitted_at = '2001-01-01' where id = $1", rowOf(id));
    assertThat(check(id).getAcceptanceExpired()).isTrue();
  }

  @Test
  void aCheckRepeatsAnAbortThatIsNoLongerOnItsWay() {
    var id = launch();
    driver.terminate(id, "enough");
    fakeCluster.sql(
        "update admin.executions set updated_at = '2001-01-01' where id = $1", rowOf(id));

    assertThat(check(id).getAbortCause()).isEqualTo("enough");
  }

  @Test
  void theLostOutcomeOfAnExecutionThatNeverLeftAdminIsSentAgain() {
    Identifier plan =
        driver.plan(client.newProject(), spec -> spec.getConcurrencyPolicyBuilder().setMax(1));
    driver.accepted(driver.launch(plan));
    var id = driver.launch(plan);
    driver.terminate(id, "enough");
    driver.reaches(id, WorkflowExecution.Phase.ABORTED);
    fakeCluster.sql(
        """
        with lost as (delete from admin.transitions where execution_id = $1)
        update admin.executions set phase = 'ABORTING', last_sequence = 0, created_at = '2001-01-01'
        where id = $1
        """,
        rowOf(id));
    checks.noteLoss();

    assertThat(
            driver
                .reaches(id, WorkflowExecution.Phase.ABORTED)
                .getClosure()
                .getAbortMetadata()
                .getCause())
        .isEqualTo("enough");
  }

  @Test
  void aRequestThatIsYetToBeServedIsListed() {
    var id = launch();
    fakeCluster.sql(
        """
        insert into admin.deferred_transitions (execution_id, requester, body, due_at)
        values ($1, 'n0#0', '', 'infinity')
        """,
        rowOf(id));

    assertThat(check(id).getDeferredList()).containsExactly(ParentNodes.node("n0"));
  }

  @Test
  void askingForAChildAgainLaunchesNoneAndRepeatsItsEnd() {
    Identifier plan = driver.plan(client.newProject());
    var id = driver.launch(plan);
    var child = nodes.launched(id, request("child", plan));
    nodes.ask(id, request("child", plan));
    start(id, "a");
    driver.succeed(child);
    nodes.ask(id, request("child", plan));
    start(id, "b");
    check(id);

    assertThat(
            topicReader
                .read(
                    Topics.executions(driver.explain(id).getCluster()),
                    Records.key(id),
                    ExecutionEvent.getDefaultInstance())
                .filter(ExecutionEvent::hasChildEnded))
        .allMatch(end -> end.getChildEnded().getPhase() == WorkflowExecution.Phase.SUCCEEDED);
    assertThat(nodes.answer(id, "child").getPhase()).isEqualTo(WorkflowExecution.Phase.SUCCEEDED);
  }

  @Test
  void aChildWhoseLaunchTheDatabaseLostComesBackAsTheSameExecution() {
    Identifier plan = driver.plan(client.newProject());
    var id = driver.launch(plan);
    var child = nodes.launched(id, request("child", plan));
    String uid = driver.accepted(child).getInfo().getRef().getUid();
    fakeCluster.sql("delete from admin.executions where uid = $1", uid);
    nodes.launched(id, request("child", plan));

    assertThat(fakeCluster.sql("select 1 from admin.executions where uid = $1", uid).size())
        .isOne();
  }

  @Test
  void anOutcomeInDoubtAbortsTheChildrenThatItsClusterForgot() {
    Identifier plan = driver.plan(client.newProject());
    var id = driver.launch(plan);
    var child = nodes.launched(id, request("child", plan));
    driver.end(
        id,
        ExecutionChanged.newBuilder().setPhase(WorkflowExecution.Phase.FAILED).setInDoubt(true));

    assertThat(
            driver.event(child, ExecutionEvent::hasAbortRequested).getAbortRequested().getCause())
        .isEqualTo("Its parent has ended");
  }

  @Test
  void anExecutionThatTheDatabaseHasLostIsAborted() {
    ExecutionInfo lost = loseAndHearOf(launch());

    FakeCluster.until(() -> isAbortedAsUnknown(lost));
  }

  @Test
  void aLostChildIsAbortedOnlyIfItsParentDoesNotAskForItAgain() {
    Identifier plan = driver.plan(client.newProject());
    var parent = driver.launch(plan);
    ExecutionInfo wanted = loseAndHearOf(nodes.launched(parent, request("wanted", plan)));
    ExecutionInfo orphan = loseAndHearOf(nodes.launched(parent, request("orphan", plan)));
    nodes.launched(parent, request("wanted", plan));
    start(parent, "after-the-request");

    Instant later = Instant.now().plus(UnknownExecutions.RELAUNCH_TIMEOUT);
    unknown.abortOverdue(later).await().indefinitely();

    FakeCluster.until(() -> isAbortedAsUnknown(orphan));
    // An abort for the other child would be in its partition before this check.
    check(wanted.getRef().getId());
    assertThat(isAbortedAsUnknown(wanted)).isFalse();
  }

  private ExecutionInfo loseAndHearOf(WorkflowExecutionIdentifier id) {
    ExecutionInfo info = driver.accepted(id).getInfo();
    fakeCluster.sql("delete from admin.executions where id = $1", rowOf(id));
    var news = TransitionScript.task("a", NodeExecution.Phase.RUNNING);
    fakeCluster.record(
        List.of(
            Transition.newBuilder()
                .setExecution(info)
                .setSequence(3)
                .setNodeChanged(news)
                .build()));
    return info;
  }

  private boolean isAbortedAsUnknown(ExecutionInfo info) {
    return topicReader
        .read(
            Topics.executions(info.getRef().getCluster()),
            Records.key(info.getRef().getId()),
            ExecutionEvent.getDefaultInstance())
        .anyMatch(event -> event.getAbortRequested().getCause().startsWith("StateLost"));
  }

  private WorkflowExecutionIdentifier launch() {
    var id = driver.launch(driver.plan(client.newProject()));
    driver.accepted(id);
    return id;
  }

  /** Returns once admin has recorded it, and so all before it. */
  private void start(WorkflowExecutionIdentifier id, String node) {
    driver.start(id, TransitionScript.task(node, NodeExecution.Phase.RUNNING));
  }

  private void answer(WorkflowExecutionIdentifier id, StatusChecked.Builder answer) {
    driver.report(id, Transition.newBuilder().setStatusChecked(answer));
  }

  private StatusCheck check(WorkflowExecutionIdentifier id) {
    Instant before = Instant.now();
    checks.check(List.of(rowOf(id))).await().indefinitely();
    return awaitCheck(id, check -> !Times.instant(check.getSentAt()).isBefore(before));
  }

  private StatusCheck awaitCheck(WorkflowExecutionIdentifier id, Predicate<StatusCheck> wanted) {
    return driver
        .event(id, event -> event.hasStatusCheck() && wanted.test(event.getStatusCheck()))
        .getStatusCheck();
  }

  private long rowOf(WorkflowExecutionIdentifier id) {
    String query = "select id from admin.executions where project = $1 and name = $2";
    return fakeCluster.sql(query, id.getProject(), id.getName()).iterator().next().getLong(0);
  }
}
