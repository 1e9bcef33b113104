package turboprop.admin.history.recording;

import static flyteidl.core.NodeExecution.Phase.RUNNING;
import static flyteidl.core.NodeExecution.Phase.SUCCEEDED;
import static org.assertj.core.api.Assertions.assertThat;
import static turboprop.admin.testing.TransitionScript.by;
import static turboprop.admin.testing.TransitionScript.data;
import static turboprop.admin.testing.TransitionScript.report;
import static turboprop.admin.testing.TransitionScript.task;

import com.google.protobuf.ByteString;
import flyteidl.admin.NodeExecution;
import flyteidl.admin.NodeExecutionListRequest;
import flyteidl.admin.TaskExecutionListRequest;
import flyteidl.core.ExecutionError;
import flyteidl.core.Identifier;
import flyteidl.core.TaskExecution;
import flyteidl.core.WorkflowExecution;
import io.micrometer.core.instrument.MeterRegistry;
import io.quarkus.test.junit.QuarkusTest;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;
import turboprop.admin.base.outbox.AdminOutbox;
import turboprop.admin.launch.launcher.RecoveryManifests;
import turboprop.admin.testing.AdminClient;
import turboprop.admin.testing.FakeCluster;
import turboprop.admin.testing.TransitionScript;
import turboprop.runtime.blob.Blobs;
import turboprop.runtime.machine.Records;
import turboprop.state.v1.Outgoing;
import turboprop.v1.ExecutionChanged;
import turboprop.v1.LaunchPlanInterfaces;
import turboprop.v1.LaunchPlansRequested;
import turboprop.v1.RecoveryManifest;
import turboprop.v1.Transition;

@QuarkusTest
class TransitionConsumerTest {
  private final FakeCluster fakeCluster;
  private final AdminClient client;
  private final TransitionRecorder recorder;
  private final RecoveryManifests manifests;
  private final AdminOutbox outbox;
  private final Blobs blobs;
  private final MeterRegistry metrics;

  TransitionConsumerTest(
      FakeCluster fakeCluster,
      AdminClient client,
      TransitionRecorder recorder,
      RecoveryManifests manifests,
      AdminOutbox outbox,
      Blobs blobs,
      MeterRegistry metrics) {
    this.fakeCluster = fakeCluster;
    this.client = client;
    this.recorder = recorder;
    this.manifests = manifests;
    this.outbox = outbox;
    this.blobs = blobs;
    this.metrics = metrics;
  }

  @Test
  void anExecutionIsRecordedFromTheTopic() {
    TransitionScript script = withRetry(fakeCluster.execution());
    fakeCluster.publish(script);

    awaitSuccess(script);
    var closure = fakeCluster.seen(script).getClosure();
    assertThat(closure.getStartedAt().getSeconds()).isEqualTo(TransitionScript.EPOCH_SECONDS + 2);
    assertThat(closure.getDuration().getSeconds()).isEqualTo(script.all().size() - 2);
  }

  @Test
  void theRecordIsTheSameHoweverTheTransitionsAreBatchedAndRepeated() {
    TransitionScript whole = withRetry(fakeCluster.execution());
    fakeCluster.record(whole);
    Random random = new Random(7);
    for (int round = 0; round < 8; round++) {
      TransitionScript pieces = withRetry(fakeCluster.execution());
      List<Transition> all = pieces.all();
      for (int done = 0; done < all.size(); ) {
        int from = random.nextInt(done + 1);
        done = Math.min(all.size(), done + 1 + random.nextInt(3));
        fakeCluster.record(all.subList(from, done));
      }
      fakeCluster.record(all);

      assertThat(everythingAbout(pieces)).isEqualTo(everythingAbout(whole));
    }
  }

  @Test
  void badRecordsAreSetAsideAndTheRestCarriesOn() {
    double before = metrics.counter("turboprop.admin.transitions.set.aside").count();
    String tooLongForAnIndex =
        new Random(1).ints(4000).mapToObj(Integer::toHexString).collect(Collectors.joining());
    TransitionScript script =
        fakeCluster.execution().begins().asksToLease(by("n0"), tooLongForAnIndex);
    script.then(task("n1", SUCCEEDED));
    List<Outgoing> records = new ArrayList<>(script.news().stream().map(Records::of).toList());
    records.add(1, records.get(0).toBuilder().setValue(ByteString.copyFromUtf8("junk")).build());
    records.add(Records.of(new TransitionScript("nobody", "knows").begins().all().get(0)));
    fakeCluster.send(records);

    assertThat(fakeCluster.answers(script, 1).get(0).getCacheAnswered().getRequester())
        .isEqualTo(by("n0"));
    fakeCluster.publish(script.succeeds(data(2)));
    awaitSuccess(script);
    assertThat(nodes(script)).extracting(node -> node.getId().getNodeId()).containsExactly("n1");
    String missed = "select 1 from admin.executions where name = $1 and missed_through > 0";
    assertThat(fakeCluster.sql(missed, script.id().getName()).size()).isZero();
    assertThat(metrics.counter("turboprop.admin.transitions.set.aside").count() - before)
        .isEqualTo(2);
  }

  @Test
  void aRestatementEndsOnlyWhatIsOpenAndTheOutcomeEndsTheRest() {
    TransitionScript script =
        fakeCluster.execution().begins().then(task("n0", RUNNING)).then(task("n1", RUNNING));
    script.then(task("n2", RUNNING)).attempt("n0", 0, report(TaskExecution.Phase.RUNNING));
    fakeCluster.record(script.then(task("n2", SUCCEEDED).setDeckUri("deck")));
    script.then(task("n0", SUCCEEDED)).then(task("n1", SUCCEEDED)).news();
    script.then(task("n0", SUCCEEDED)).then(task("n2", SUCCEEDED));
    script.attempt("n0", 0, report(TaskExecution.Phase.SUCCEEDED));
    script.element("n0", 0, TaskExecution.Phase.SUCCEEDED);
    fakeCluster.record(
        script.news().stream().map(each -> each.toBuilder().setRestated(true).build()).toList());
    fakeCluster.record(script.succeeds(data(1)));

    assertThat(nodes(script))
        .extracting(node -> node.getClosure().getPhase() + node.getClosure().getDeckUri())
        .containsExactlyInAnyOrder("SUCCEEDED", "ABORTED", "SUCCEEDEDdeck");
    assertThat(attempts(script).get(0).getClosure().getPhase())
        .isEqualTo(TaskExecution.Phase.SUCCEEDED);
  }

  @Test
  void textThatPostgresCannotHoldIsKept() {
    var error = ExecutionError.newBuilder().setCode("a\0b").setMessage("c\0d").build();
    TransitionScript script = fakeCluster.execution().begins();
    script.then(task("n0", flyteidl.core.NodeExecution.Phase.FAILED).setError(error));
    script.then(
        ExecutionChanged.newBuilder().setPhase(WorkflowExecution.Phase.FAILED).setError(error));
    fakeCluster.record(script);

    assertThat(fakeCluster.seen(script).getClosure().getError()).isEqualTo(error);
    assertThat(nodes(script).get(0).getClosure().getError()).isEqualTo(error);
  }

  @Test
  void aTransitionFromBeforeTheAbortDoesNotUndoIt() {
    TransitionScript script = fakeCluster.execution();
    fakeCluster.sql(
        "update admin.executions set phase = 'ABORTING', abort_cause = 'mine',"
            + " abort_principal = 'ada' where name = $1",
        script.id().getName());
    fakeCluster.record(script.begins());
    assertThat(fakeCluster.seen(script).getClosure().getPhase())
        .isEqualTo(WorkflowExecution.Phase.ABORTING);

    fakeCluster.record(script.becomes(WorkflowExecution.Phase.ABORTED));
    var closure = fakeCluster.seen(script).getClosure();
    assertThat(closure.getPhase()).isEqualTo(WorkflowExecution.Phase.ABORTED);
    assertThat(closure.getAbortMetadata().getCause()).isEqualTo("mine");
    assertThat(closure.getAbortMetadata().getPrincipal()).isEqualTo("ada");
  }

  @Test
  void anExecutionThatAdminEndsIsClosedAndStaysEnded() {
    TransitionScript script = fakeCluster.execution().begins().then(task("n0", RUNNING));
    script.attempt("n0", 0, report(TaskExecution.Phase.RUNNING));
    fakeCluster.record(script.element("n0", 0, TaskExecution.Phase.RUNNING));

    var lost = ExecutionChanged.newBuilder().setPhase(WorkflowExecution.Phase.FAILED).build();
    outbox
        .transact(transaction -> recorder.end(transaction, script.info().getRef().getUid(), lost))
        .await()
        .indefinitely();
    fakeCluster.record(
        script.then(task("n0", SUCCEEDED)).then(task("n1", RUNNING)).succeeds(data(1)));

    assertThat(fakeCluster.seen(script).getClosure().getPhase())
        .isEqualTo(WorkflowExecution.Phase.FAILED);
    assertThat(nodes(script))
        .extracting(node -> node.getClosure().getPhase())
        .containsExactly(flyteidl.core.NodeExecution.Phase.ABORTED);
    var attempt = attempts(script).get(0).getClosure();
    assertThat(attempt.getPhase()).isEqualTo(TaskExecution.Phase.ABORTED);
    assertThat(attempt.getMetadata().getExternalResources(0).getPhase())
        .isEqualTo(TaskExecution.Phase.ABORTED);
  }

  @Test
  void aReplicaThatFreezesCannotKeepItsLocks() {
    String uid = fakeCluster.execution().info().getRef().getUid();
    var lost = ExecutionChanged.newBuilder().setPhase(WorkflowExecution.Phase.FAILED).build();
    String show = "show idle_in_transaction_session_timeout";
    var rows =
        outbox
            .transact(
                transaction ->
                    recorder
                        .end(transaction, uid, lost)
                        .chain(() -> transaction.sql().query(show).execute()))
            .await()
            .indefinitely();

    assertThat(rows.iterator().next().getString(0)).isEqualTo("15s");
  }

  @Test
  void aManifestHasEveryNodeWithItsInputsAndEveryElement() {
    TransitionScript script =
        fakeCluster.execution().begins().then(task("n0", RUNNING).setInputs(data(1)));
    script.then(task("n0", SUCCEEDED).setOutputs(data(2)));
    for (int i = 0; i < 2001; i++) {
      script.element("n1", i, TaskExecution.Phase.SUCCEEDED).then(task("m" + i, RUNNING));
    }
    fakeCluster.record(script);

    RecoveryManifest manifest =
        manifests
            .of(script.info().getRef())
            .chain(blob -> blobs.read(blob, RecoveryManifest.parser()))
            .await()
            .indefinitely();

    assertThat(manifest.getNodesList())
        .hasSize(2002)
        .contains(task("n0", SUCCEEDED).setInputs(data(1)).setOutputs(data(2)).build());
    assertThat(manifest.getElementsList()).hasSize(2001).doesNotHaveDuplicates();
  }

  @Test
  void aLaunchPlanThatIsNotRegisteredIsLeftOutOfTheAnswer() {
    var request =
        LaunchPlansRequested.newBuilder()
            .setRequester(by("n0"))
            .addLaunchPlans(Identifier.newBuilder().setName("no\0such"));
    TransitionScript script = fakeCluster.execution().begins();
    fakeCluster.record(script.then(Transition.newBuilder().setLaunchPlansRequested(request)));

    var answer = fakeCluster.answers(script, 1).get(0).getLaunchPlansResolved();
    assertThat(answer.getRequester()).isEqualTo(by("n0"));
    assertThat(
            blobs
                .read(answer.getInterfaces(), LaunchPlanInterfaces.parser())
                .await()
                .indefinitely())
        .isEqualTo(LaunchPlanInterfaces.getDefaultInstance());
  }

  private static TransitionScript withRetry(TransitionScript script) {
    return script
        .begins()
        .then(task("n0", flyteidl.core.NodeExecution.Phase.QUEUED).setInputs(data(1)))
        .attempt("n0", 0, report(TaskExecution.Phase.QUEUED).setReason("no slot"))
        .then(task("n0", RUNNING))
        .attempt("n0", 0, report(TaskExecution.Phase.RUNNING).setReason("started"))
        .attempt("n0", 0, report(TaskExecution.Phase.FAILED))
        .attempt("n0", 1, report(TaskExecution.Phase.RUNNING))
        .element("n0", 0, TaskExecution.Phase.RUNNING)
        .element("n0", 0, TaskExecution.Phase.SUCCEEDED)
        .attempt("n0", 1, report(TaskExecution.Phase.SUCCEEDED).setOutputs(data(2)))
        .then(task("n0", SUCCEEDED).setOutputs(data(2)))
        .succeeds(data(2));
  }

  private String everythingAbout(TransitionScript script) {
    return List.of(fakeCluster.seen(script), nodes(script), attempts(script))
        .toString()
        .replace(script.id().getName(), "");
  }

  private void awaitSuccess(TransitionScript script) {
    FakeCluster.until(
        () ->
            fakeCluster.seen(script).getClosure().getPhase() == WorkflowExecution.Phase.SUCCEEDED);
  }

  private List<NodeExecution> nodes(TransitionScript script) {
    var request = NodeExecutionListRequest.newBuilder().setWorkflowExecutionId(script.id());
    return client.admin().listNodeExecutions(request.setLimit(10).build()).getNodeExecutionsList();
  }

  private List<flyteidl.admin.TaskExecution> attempts(TransitionScript script) {
    var request = TaskExecutionListRequest.newBuilder().setNodeExecutionId(script.id("n0"));
    return client.admin().listTaskExecutions(request.setLimit(10).build()).getTaskExecutionsList();
  }
}
