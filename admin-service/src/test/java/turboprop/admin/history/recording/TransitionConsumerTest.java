package turboprop.admin.history.recording;

import static flyteidl.core.NodeExecution.Phase.RUNNING;
import static flyteidl.core.NodeExecution.Phase.SUCCEEDED;
import static org.assertj.core.api.Assertions.assertThat;
import static turboprop.admin.testing.Story.by;
import static turboprop.admin.testing.Story.data;
import static turboprop.admin.testing.Story.report;
import static turboprop.admin.testing.Story.task;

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
import turboprop.admin.base.outbox.Outbox;
import turboprop.admin.testing.AdminClient;
import turboprop.admin.testing.Stage;
import turboprop.admin.testing.Story;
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
  private final Stage stage;
  private final AdminClient client;
  private final TransitionRecorder recorder;
  private final RecoveryManifests manifests;
  private final Outbox outbox;
  private final Blobs blobs;
  private final MeterRegistry metrics;

  TransitionConsumerTest(
      Stage stage,
      AdminClient client,
      TransitionRecorder recorder,
      RecoveryManifests manifests,
      Outbox outbox,
      Blobs blobs,
      MeterRegistry metrics) {
    this.stage = stage;
    this.client = client;
    this.recorder = recorder;
    this.manifests = manifests;
    this.outbox = outbox;
    this.blobs = blobs;
    this.metrics = metrics;
  }

  @Test
  void anExecutionIsRecordedFromTheTopic() {
    Story story = withRetry(stage.execution());
    stage.publish(story);

    awaitSuccess(story);
    var closure = stage.seen(story).getClosure();
    assertThat(closure.getStartedAt().getSeconds()).isEqualTo(Story.EPOCH_SECONDS + 2);
    assertThat(closure.getDuration().getSeconds()).isEqualTo(story.all().size() - 2);
  }

  @Test
  void theRecordIsTheSameHoweverTheTransitionsAreBatchedAndRepeated() {
    Story whole = withRetry(stage.execution());
    stage.record(whole);
    Random random = new Random(7);
    for (int round = 0; round < 8; round++) {
      Story pieces = withRetry(stage.execution());
      List<Transition> all = pieces.all();
      for (int done = 0; done < all.size(); ) {
        int from = random.nextInt(done + 1);
        done = Math.min(all.size(), done + 1 + random.nextInt(3));
        stage.record(all.subList(from, done));
      }
      stage.record(all);

      assertThat(everythingAbout(pieces)).isEqualTo(everythingAbout(whole));
    }
  }

  @Test
  void badRecordsAreSetAsideAndTheRestCarriesOn() {
    double before = metrics.counter("turboprop.admin.transitions.set.aside").count();
    String tooLongForAnIndex =
        new Random(1).ints(4000).mapToObj(Integer::toHexString).collect(Collectors.joining());
    Story story = stage.execution().begins().asksToLease(by("n0"), tooLongForAnIndex);
    story.then(task("n1", SUCCEEDED));
    List<Outgoing> records = new ArrayList<>(story.news().stream().map(Records::of).toList());
    records.add(1, records.get(0).toBuilder().setValue(ByteString.copyFromUtf8("junk")).build());
    records.add(Records.of(new Story("nobody", "knows").begins().all().get(0)));
    stage.send(records);

    assertThat(stage.answers(story, 1).get(0).getCacheAnswered().getRequester())
        .isEqualTo(by("n0"));
    stage.publish(story.succeeds(data(2)));
    awaitSuccess(story);
    assertThat(nodes(story)).extracting(node -> node.getId().getNodeId()).containsExactly("n1");
    String missed = "select 1 from admin.executions where name = $1 and missed_through > 0";
    assertThat(stage.sql(missed, story.id().getName()).size()).isZero();
    assertThat(metrics.counter("turboprop.admin.transitions.set.aside").count() - before)
        .isEqualTo(2);
  }

  @Test
  void aRestatementEndsOnlyWhatIsOpenAndTheOutcomeEndsTheRest() {
    Story story = stage.execution().begins().then(task("n0", RUNNING)).then(task("n1", RUNNING));
    story.then(task("n2", RUNNING)).attempt("n0", 0, report(TaskExecution.Phase.RUNNING));
    stage.record(story.then(task("n2", SUCCEEDED).setDeckUri("deck")));
    story.then(task("n0", SUCCEEDED)).then(task("n1", SUCCEEDED)).news();
    story.then(task("n0", SUCCEEDED)).then(task("n2", SUCCEEDED));
    story.attempt("n0", 0, report(TaskExecution.Phase.SUCCEEDED));
    story.element("n0", 0, TaskExecution.Phase.SUCCEEDED);
    stage.record(
        story.news().stream().map(each -> each.toBuilder().setRestated(true).build()).toList());
    stage.record(story.succeeds(data(1)));

    assertThat(nodes(story))
        .extracting(node -> node.getClosure().getPhase() + node.getClosure().getDeckUri())
        .containsExactlyInAnyOrder("SUCCEEDED", "ABORTED", "SUCCEEDEDdeck");
    assertThat(attempts(story).get(0).getClosure().getPhase())
        .isEqualTo(TaskExecution.Phase.SUCCEEDED);
  }

  @Test
  void textThatPostgresCannotHoldIsKept() {
    var error = ExecutionError.newBuilder().setCode("a\0b").setMessage("c\0d").build();
    Story story = stage.execution().begins();
    story.then(task("n0", flyteidl.core.NodeExecution.Phase.FAILED).setError(error));
    story.then(
        ExecutionChanged.newBuilder().setPhase(WorkflowExecution.Phase.FAILED).setError(error));
    stage.record(story);

    assertThat(stage.seen(story).getClosure().getError()).isEqualTo(error);
    assertThat(nodes(story).get(0).getClosure().getError()).isEqualTo(error);
  }

  @Test
  void aTransitionFromBeforeTheAbortDoesNotUndoIt() {
    Story story = stage.execution();
    stage.sql(
        "update admin.executions set phase = 'ABORTING', abort_cause = 'mine',"
            + " abort_principal = 'ada' where name = $1",
        story.id().getName());
    stage.record(story.begins());
    assertThat(stage.seen(story).getClosure().getPhase())
        .isEqualTo(WorkflowExecution.Phase.ABORTING);

    stage.record(story.becomes(WorkflowExecution.Phase.ABORTED));
    var closure = stage.seen(story).getClosure();
    assertThat(closure.getPhase()).isEqualTo(WorkflowExecution.Phase.ABORTED);
    assertThat(closure.getAbortMetadata().getCause()).isEqualTo("mine");
    assertThat(closure.getAbortMetadata().getPrincipal()).isEqualTo("ada");
  }

  @Test
  void anExecutionThatAdminEndsIsClosedAndStaysEnded() {
    Story story = stage.execution().begins().then(task("n0", RUNNING));
    story.attempt("n0", 0, report(TaskExecution.Phase.RUNNING));
    stage.record(story.element("n0", 0, TaskExecution.Phase.RUNNING));

    var lost = ExecutionChanged.newBuilder().setPhase(WorkflowExecution.Phase.FAILED).build();
    outbox
        .transact(transaction -> recorder.end(transaction, story.info().getRef().getUid(), lost))
        .await()
        .indefinitely();
    stage.record(story.then(task("n0", SUCCEEDED)).then(task("n1", RUNNING)).succeeds(data(1)));

    assertThat(stage.seen(story).getClosure().getPhase()).isEqualTo(WorkflowExecution.Phase.FAILED);
    assertThat(nodes(story))
        .extracting(node -> node.getClosure().getPhase())
        .containsExactly(flyteidl.core.NodeExecution.Phase.ABORTED);
    var attempt = attempts(story).get(0).getClosure();
    assertThat(attempt.getPhase()).isEqualTo(TaskExecution.Phase.ABORTED);
    assertThat(attempt.getMetadata().getExternalResources(0).getPhase())
        .isEqualTo(TaskExecution.Phase.ABORTED);
  }

  @Test
  void aReplicaThatFreezesCannotKeepItsLocks() {
    String uid = stage.execution().info().getRef().getUid();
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
    Story story = stage.execution().begins().then(task("n0", RUNNING).setInputs(data(1)));
    story.then(task("n0", SUCCEEDED).setOutputs(data(2)));
    for (int i = 0; i < 2001; i++) {
      story.element("n1", i, TaskExecution.Phase.SUCCEEDED).then(task("m" + i, RUNNING));
    }
    stage.record(story);

    RecoveryManifest manifest =
        manifests
            .of(story.info().getRef())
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
    Story story = stage.execution().begins();
    stage.record(story.then(Transition.newBuilder().setLaunchPlansRequested(request)));

    var answer = stage.answers(story, 1).get(0).getLaunchPlansResolved();
    assertThat(answer.getRequester()).isEqualTo(by("n0"));
    assertThat(
            blobs
                .read(answer.getInterfaces(), LaunchPlanInterfaces.parser())
                .await()
                .indefinitely())
        .isEqualTo(LaunchPlanInterfaces.getDefaultInstance());
  }

  private static Story withRetry(Story story) {
    return story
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

  private String everythingAbout(Story story) {
    return List.of(stage.seen(story), nodes(story), attempts(story))
        .toString()
        .replace(story.id().getName(), "");
  }

  private void awaitSuccess(Story story) {
    Stage.until(
        () -> stage.seen(story).getClosure().getPhase() == WorkflowExecution.Phase.SUCCEEDED);
  }

  private List<NodeExecution> nodes(Story story) {
    var request = NodeExecutionListRequest.newBuilder().setWorkflowExecutionId(story.id());
    return client.admin().listNodeExecutions(request.setLimit(10).build()).getNodeExecutionsList();
  }

  private List<flyteidl.admin.TaskExecution> attempts(Story story) {
    var request = TaskExecutionListRequest.newBuilder().setNodeExecutionId(story.id("n0"));
    return client.admin().listTaskExecutions(request.setLimit(10).build()).getTaskExecutionsList();
  }
}
