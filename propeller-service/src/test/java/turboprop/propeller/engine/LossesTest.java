package turboprop.propeller.engine;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.protobuf.InvalidProtocolBufferException;
import com.google.protobuf.Message;
import flyteidl.core.ExecutionError.ErrorKind;
import flyteidl.core.NodeExecution;
import flyteidl.core.WorkflowExecution;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Predicate;
import org.junit.jupiter.api.Test;
import turboprop.propeller.engine.run.BlobJob;
import turboprop.propeller.engine.run.Execution;
import turboprop.propeller.sim.Call;
import turboprop.propeller.sim.Flow;
import turboprop.propeller.sim.Gateway;
import turboprop.propeller.sim.History;
import turboprop.propeller.sim.Op;
import turboprop.propeller.sim.Tuning;
import turboprop.propeller.sim.World;
import turboprop.runtime.machine.ContentNames;
import turboprop.runtime.machine.Decision;
import turboprop.runtime.machine.Records;
import turboprop.runtime.machine.Topics;
import turboprop.state.v1.ExecutionProgress;
import turboprop.state.v1.Outgoing;
import turboprop.v1.ExecutionEvent;
import turboprop.v1.ExecutionRef;
import turboprop.v1.NodeChanged;
import turboprop.v1.StatusCheck;
import turboprop.v1.TaskCommand;
import turboprop.v1.Transition;
import turboprop.workflow.Times;
import turboprop.workflow.types.Literals;

class LossesTest {
  private static final ExecutionRef REF = Records.execution("p/d/name/uid", "east");
  private static final Flow TWO_STEPS = Flow.of("w", Call.task("a"), Call.task("b").on("a"));
  private static final Duration A_WHILE = Duration.ofMinutes(10);

  private final World world = World.calm();
  private final Engine engine = new Engine(Tuning.DEFAULT);

  @Test
  void checksAddNothingToTheFeedWhileNothingIsLost() {
    Op.Task leased = new Op.Task("slow").cached(Op.Cache.SERIALIZED);
    Flow flow =
        Flow.of(
            "w",
            Call.of("holder", leased),
            Call.of("waiter", leased),
            Call.of("gate", new Op.Signal("go", Optional.empty())),
            Call.of("child", new Op.Child(Flow.of("inner", Call.task("inside")))));
    world.gateway.hold("slow", "inside");
    world.lose(record -> false);
    History run = world.launch(flow, 1);
    world.settle();
    List<Transition> before = List.copyOf(run.transitions);
    world.pass(A_WHILE);

    assertThat(run.transitions).isEqualTo(before);
    world.admin.signal(run, "go", Literals.of(1));
    world.gateway.running().forEach(Gateway.Attempt::work);
    world.finish();
    assertThat(run.phase()).isEqualTo(WorkflowExecution.Phase.SUCCEEDED);
  }

  @Test
  void aLostEndOfANodeIsRestatedFromItsRow() {
    world.gateway.hold("b");
    loseFirst(
        record ->
            record instanceof Transition said
                && said.getNodeChanged().getNodeId().equals("a")
                && said.getNodeChanged().hasOutputs());
    History run = world.launch(TWO_STEPS, 1);
    world.settle();
    world.restart();
    world.pass(A_WHILE);

    List<NodeChanged> restated =
        run.transitions.stream()
            .filter(each -> each.getRestated() && each.hasNodeChanged())
            .map(Transition::getNodeChanged)
            .toList();
    assertThat(restated).extracting(NodeChanged::getNodeId).containsExactly("a", "start-node", "b");
    assertThat(restated.get(0).getPhase()).isEqualTo(NodeExecution.Phase.SUCCEEDED);
    assertThat(restated.get(2).hasInputs()).isTrue();
  }

  @Test
  void aLostLaunchCostsNoneOfTheUsersRetries() {
    loseFirst(record -> record instanceof TaskCommand);
    History run = world.run(TWO_STEPS, 1);

    assertThat(run.phase()).isEqualTo(WorkflowExecution.Phase.SUCCEEDED);
    assertThat(run.attempts("a").get(0).getAttemptChanged().getReport().getError().getKind())
        .isEqualTo(ErrorKind.SYSTEM);
    assertThat(world.gateway.launched()).containsExactly("a", "b");
  }

  @Test
  void aLostAbortStillStopsTheWork() {
    world.lose(
        record ->
            (record instanceof ExecutionEvent event && event.hasAbortRequested())
                || (record instanceof TaskCommand command && command.hasAbort()));
    History run = world.launch(Flow.of("w", Call.of("a", new Op.Task("a").hanging(1))), 1);
    world.settle();
    world.admin.abort(run, "enough");
    world.finish();

    assertThat(run.phase()).isEqualTo(WorkflowExecution.Phase.ABORTED);
  }

  @Test
  void lostCommitsFailTheExecutionAndStopWhatTheyLaunched() {
    world.gateway.hold("a", "b");
    History run = world.launch(TWO_STEPS, 1);
    world.settle();
    Runnable failOver = world.backUp();
    world.gateway.attemptAt("a").work();
    world.settle();
    failOver.run();

    assertStateLost(run);
    assertThat(world.gateway.launched()).containsExactly("a", "b");
  }

  @Test
  void lostCommitsThatTheRuntimeNoticesNeedNoCheck() {
    world.gateway.hold("a", "b");
    History run = world.launch(TWO_STEPS, 1);
    world.settle();
    Runnable failOver = world.backUp();
    world.gateway.attemptAt("a").work();
    world.settle();
    failOver.run();
    world.gateway.hold();
    world.replayAsLost();
    world.settle();

    assertThat(run.error().getCode()).isEqualTo("StateLost");
    assertThat(world.gateway.running()).isEmpty();
    assertThat(world.gateway.launched()).containsExactly("a", "b");
  }

  @Test
  void lostCommitsThatHadOnlyReadChecksHarmNoExecution() {
    world.gateway.hold("a");
    world.lose(record -> false);
    History run = world.launch(TWO_STEPS, 1);
    world.settle();
    Runnable failOver = world.backUp();
    world.pass(A_WHILE);
    failOver.run();
    world.replayAsLost();

    world.gateway.attemptAt("a").work();
    world.finish();
    assertThat(run.phase()).isEqualTo(WorkflowExecution.Phase.SUCCEEDED);
  }

  @Test
  void anExecutionWhoseGraphIsUnavailableCanBeTerminated() {
    Flow flow =
        Flow.of(
            "w",
            Call.task("a"),
            Call.of("sub", new Op.Sub(Flow.of("s", Call.task("b"), Call.task("next").on("b")))),
            Call.of("child", new Op.Child(Flow.of("c", Call.task("inside")))));
    world.gateway.hold("a", "b", "inside");
    History run = world.launch(flow, 1);
    world.settle();

    world.gateway.hold();
    world.restoreToTerminate(run);
    world.admin.abort(run, "enough");
    world.settle();

    assertThat(run.phase()).isEqualTo(WorkflowExecution.Phase.ABORTED);
    assertThat(run.isInDoubt()).isFalse();
    assertThat(world.gateway.running()).isEmpty();
    assertThat(world.gateway.launched()).hasSize(3);
  }

  @Test
  void anExecutionThatPropellerHasForgottenDoesNotStartAgain() {
    world.gateway.hold("a");
    Runnable failOver = world.backUp();
    History run = world.launch(TWO_STEPS, 1);
    world.settle();
    failOver.run();

    assertStateLost(run);
    assertThat(world.gateway.launched()).containsExactly("a");
  }

  @Test
  void aLostAcceptanceUsesNoNumberASecondTime() {
    world.gateway.hold("a");
    Runnable failOver = world.backUp();
    History run = world.launch(TWO_STEPS, 1);
    world.settle();
    failOver.run();
    world.gateway.hold();
    world.replayAsLost();
    world.settle();

    assertThat(run.error().getCode()).isEqualTo("StateLost");
    assertThat(run.transitions).extracting(Transition::getSequence).doesNotHaveDuplicates();
  }

  @Test
  void aTombstoneWithoutItsOutcomeWaitsForAdminToCatchUpAndThenGivesTheCause() throws Exception {
    Execution state = oldTombstone();
    assertThat(check(state, recorded(5), 100)).isEmpty();
    assertThat(check(state, recorded(5), 160)).isEmpty();

    List<Transition> answer = check(state, recorded(5), 720);
    assertThat(answer.get(0).getExecutionChanged().getError().getCode()).isEqualTo("RecordsLost");
    assertThat(check(state, recorded(5), 740)).isEqualTo(answer);
  }

  @Test
  void anOutcomeWhoseNumberLostCommitsHadUsedGetsAnother() throws Exception {
    Transition outcome = check(oldTombstone(), recorded(9), 100).get(0);

    assertThat(outcome.getSequence()).isGreaterThan(Integer.MAX_VALUE);
    assertThat(outcome.getExecutionChanged().getError().getCode()).isEqualTo("StateLost");
  }

  @Test
  void anUnknownExecutionWaitsForItsAcceptanceUntilThatHasExpired() throws Exception {
    Execution state = engine.unknown();
    assertThat(check(state, recorded(0), 100)).isEmpty();

    assertThat(check(state, recorded(0).setAcceptanceExpired(true), 120))
        .extracting(each -> each.getExecutionChanged().getError().getCode())
        .containsExactly("", "RecordsLost");
  }

  private void assertStateLost(History run) {
    world.gateway.hold();
    world.lose(record -> false);
    world.finish();
    assertThat(run.error().getCode()).isEqualTo("StateLost");
    assertThat(run.isInDoubt()).isTrue();
    assertThat(world.gateway.running()).isEmpty();
  }

  private void loseFirst(Predicate<Message> records) {
    AtomicBoolean done = new AtomicBoolean();
    world.lose(record -> records.test(record) && !done.getAndSet(true));
  }

  private Execution oldTombstone() {
    ExecutionProgress.Builder progress =
        ExecutionProgress.newBuilder()
            .setPhase(WorkflowExecution.Phase.SUCCEEDED)
            .setNextTransition(10);
    return engine.restore(
        () -> REF, Map.of("progress", progress.build().toByteString()), world.store);
  }

  private static StatusCheck.Builder recorded(long sequence) {
    StatusCheck.Builder check = StatusCheck.newBuilder().setNextSequence(1).setRecorded(sequence);
    check.getInfoBuilder().setRef(REF);
    return check;
  }

  private List<Transition> check(Execution state, StatusCheck.Builder check, long second)
      throws InvalidProtocolBufferException {
    Instant now = Instant.ofEpochSecond(second);
    var event = ExecutionEvent.newBuilder().setStatusCheck(check.setSentAt(Times.timestamp(now)));
    var decision = new Decision<BlobJob<?>>(now, new ContentNames("/store"));
    engine.onEvent(state, new EngineEvent.FromAdmin(event.build(), Optional.empty()), decision);
    List<Transition> transitions = new ArrayList<>();
    for (Outgoing record : decision.records()) {
      if (record.getTopic().equals(Topics.TRANSITIONS)) {
        transitions.add(Transition.parseFrom(record.getValue()));
      }
    }
    return transitions;
  }
}
