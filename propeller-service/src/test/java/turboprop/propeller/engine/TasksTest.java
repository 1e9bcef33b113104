package turboprop.propeller.engine;

import static java.util.Map.entry;
import static org.assertj.core.api.Assertions.assertThat;

import flyteidl.core.CompiledWorkflowClosure;
import flyteidl.core.ExecutionError.ErrorKind;
import flyteidl.core.NodeMetadata;
import flyteidl.core.TaskExecution;
import flyteidl.core.TaskTemplate;
import flyteidl.core.WorkflowExecution;
import java.time.Duration;
import java.util.List;
import java.util.function.Consumer;
import org.junit.jupiter.api.Test;
import turboprop.propeller.sim.Call;
import turboprop.propeller.sim.Flow;
import turboprop.propeller.sim.Gateway;
import turboprop.propeller.sim.History;
import turboprop.propeller.sim.Op;
import turboprop.propeller.sim.Tuning;
import turboprop.propeller.sim.World;
import turboprop.v1.AttemptReport;
import turboprop.v1.LaunchAttempt;
import turboprop.v1.RunSettings;
import turboprop.v1.TaskCommand;
import turboprop.v1.Transition;
import turboprop.workflow.Times;
import turboprop.workflow.types.Literals;

class TasksTest {
  private static final Duration MINUTE = Duration.ofMinutes(1);

  private final World world = World.calm();

  @Test
  void aStepReportsOnlyWhatClientsNeed() {
    History run = world.run(Flow.of("w", Call.task("a")), 1);

    assertThat(run.transitions.stream().map(TasksTest::summary))
        .containsExactly(
            "QUEUED",
            "RUNNING",
            "start-node SUCCEEDED",
            "a RUNNING",
            "a#0 QUEUED",
            "a#0 RUNNING",
            "a#0 SUCCEEDED",
            "a SUCCEEDED",
            "end-node SUCCEEDED",
            "SUCCEEDED");
  }

  @Test
  void spentRetriesFailWithTheLastError() {
    History run = world.run(Flow.of("w", Call.of("a", new Op.Task("a").flaky(9)).retries(2)), 1);

    assertThat(world.gateway.launched()).hasSize(3);
    assertThat(run.error().getCode()).isEqualTo("RetriesExhausted|Oops");
    assertThat(run.error().getMessage()).contains("3 attempts", "a flaked");
  }

  @Test
  void lostAttemptsHaveTheirOwnBudgetAndTheLastIsNotInterruptible() {
    world.gateway.hold("a");
    Call call = Call.task("a").with(NodeMetadata.newBuilder().setInterruptible(true));
    History run = world.launch(Flow.of("w", call), 1);
    for (int i = 0; i < 4; i++) {
      world.settle();
      world.gateway.attemptAt("a").end(lost().setCheckpointUri("checkpoint" + i));
    }
    world.finish();

    assertThat(run.error().getKind()).isEqualTo(ErrorKind.USER);
    assertThat(launches().stream().map(LaunchAttempt::getInterruptible))
        .containsExactly(true, true, true, false);
    assertThat(launches().stream().map(LaunchAttempt::getPreviousCheckpointUri))
        .containsExactly("", "checkpoint0", "checkpoint1", "checkpoint2");
  }

  @Test
  void oneBudgetCanCoverEveryCause() {
    World strict = World.calm(Tuning.configured("ignoreRetryCause: true"));
    strict.gateway.hold("a");
    History run = strict.launch(Flow.of("w", Call.task("a")), 1);
    strict.settle();
    strict.gateway.attemptAt("a").end(lost());
    strict.finish();

    assertThat(run.error().getMessage()).contains("1 attempt.");
  }

  @Test
  void aTimeoutRunsFromTheSlotSurvivesARestartAndWaitsForTheStop() {
    world.gateway.hold("a");
    world.launch(Flow.of("w", Call.task("a").timeout(MINUTE).retries(1)), 1);
    world.pass(Duration.ofHours(1));
    Gateway.Attempt first = world.gateway.attemptAt("a");
    first.start();
    world.pass(MINUTE.minusSeconds(1));
    world.restart();
    assertThat(first.wasToldToStop()).isFalse();

    world.pass(MINUTE);
    assertThat(first.wasToldToStop()).isTrue();
    assertThat(world.gateway.launched()).hasSize(1);

    first.end(AttemptReport.newBuilder().setPhase(TaskExecution.Phase.ABORTED));
    world.settle();
    assertThat(world.gateway.launched()).hasSize(2);
  }

  @Test
  void everyAttemptGetsTheWholeTimeout() {
    Op.Task slow = new Op.Task("a").hanging(4);
    History run = world.run(Flow.of("w", Call.of("a", slow).timeout(MINUTE).retries(4)), 1);

    assertThat(run.output()).isEqualTo(slow.apply(1));
  }

  @Test
  void theTasksOwnTimeoutAppliesWhereTheNodeHasNone() {
    editTasks(task -> task.getMetadataBuilder().setTimeout(Times.proto(MINUTE)));
    History run = world.run(Flow.of("w", Call.of("a", new Op.Task("a").hanging(1))), 1);

    assertThat(run.error().getCode()).isEqualTo("RetriesExhausted|TimeoutExpired");
  }

  @Test
  void noRetryStartsBesideAnAttemptThatMayStillRun() {
    world.gateway.hold("a");
    History run = world.launch(Flow.of("w", Call.task("a").retries(3)), 1);
    world.settle();
    world.gateway.attemptAt("a").end(lost().setStopUnconfirmed(true));
    world.finish();

    assertThat(run.error().getMessage()).isEqualTo("lost");
  }

  @Test
  void anAttemptOnALostNodeIsRetriedThoughItsStopIsUnconfirmed() {
    world.gateway.hold("a");
    History run = world.launch(Flow.of("w", Call.task("a").retries(1)), 1);
    world.settle();
    world.gateway.attemptAt("a").end(lost().setPresumedStopped(true));
    world.settle();

    assertThat(world.gateway.launched()).containsExactly("a", "a");
    assertThat(run.attempts("a").get(0).getAttemptChanged().getReport().getStopUnconfirmed())
        .isTrue();
    assertThat(run.phase()).isEqualTo(WorkflowExecution.Phase.RUNNING);
  }

  @Test
  void noEnclosingRetryStartsBesideAnAttemptThatMayStillRun() {
    world.gateway.hold("a", "b");
    Flow inner = Flow.of("inner", Call.task("a"), Call.task("b"));
    Op dynamic = new Op.Dynamic(new Op.Task("d"), x -> inner);
    History run = world.launch(Flow.of("w", Call.of("d", dynamic).retries(1)), 1);
    world.settle();
    List<Gateway.Attempt> both = world.gateway.running();
    both.get(0).end(Gateway.failure(ErrorKind.USER, "flaked").setRecoverable(true));
    world.settle();
    both.get(1)
        .end(
            AttemptReport.newBuilder()
                .setPhase(TaskExecution.Phase.ABORTED)
                .setStopUnconfirmed(true));
    world.finish();

    assertThat(run.error().getMessage()).contains("flaked");
    assertThat(world.gateway.launched()).hasSize(3);
  }

  @Test
  void aSecondAbortAsksAgainForAStopThatWasLost() {
    world.gateway.hold("a");
    History run = world.launch(Flow.of("w", Call.task("a")), 1);
    world.settle();
    world.admin.abort(run, "enough");
    world.settle();
    world.gateway.hold();
    world.admin.abort(run, "abandoned");
    world.finish();

    assertThat(run.phase()).isEqualTo(WorkflowExecution.Phase.ABORTED);
  }

  @Test
  void anAbortEndsOnlyOnceTheRunnerConfirms() {
    world.gateway.hold("a");
    History run = world.launch(Flow.of("w", Call.task("a"), Call.task("b").on("a")), 1);
    world.settle();
    world.admin.abort(run, "enough");
    world.pass(Duration.ofDays(1));
    assertThat(run.phase()).isEqualTo(WorkflowExecution.Phase.ABORTING);

    world.gateway.attemptAt("a").work();
    world.finish();
    assertThat(run.phase()).isEqualTo(WorkflowExecution.Phase.ABORTED);
    assertThat(run.phases()).containsExactly(entry("a", "SUCCEEDED"));
  }

  @Test
  void aBugInADecisionFailsTheExecutionAndStopsItsTasks() {
    world.gateway.hold("a", "b");
    History run = world.launch(Flow.of("w", Call.task("a"), Call.task("b")), 1);
    world.settle();
    world.faultOn(input -> true);
    world.gateway.attemptAt("a").work();
    world.settle();
    assertThat(world.gateway.attemptAt("b").wasToldToStop()).isTrue();

    world.gateway.attemptAt("b").work();
    world.finish();
    assertThat(run.error().getKind()).isEqualTo(ErrorKind.SYSTEM);
    assertThat(run.error().getMessage()).contains("a bug");
  }

  @Test
  void anExecutionWhoseWorkflowIsLostStillStopsItsTasks() {
    Flow inner = Flow.of("inner", Call.of("a", new Op.Task("a").hanging(1)));
    History run = world.launch(Flow.of("w", Call.of("sub", new Op.Sub(inner))), 1);
    world.settle();
    world.store.blobs.clear();
    world.restart();
    world.admin.signal(run, "any news wakes it", Literals.of(true));
    world.finish();

    assertThat(run.error().getCode()).isEqualTo("StorageError");
    assertThat(run.phases()).containsOnly(entry("sub", "ABORTED"), entry("sub-0-a", "ABORTED"));
  }

  @Test
  void anOverrunOfTheQueueingBudgetIsReportedOnce() {
    world.gateway.hold("a", "b", "c");
    RunSettings settings = RunSettings.newBuilder().setQueueingBudget(Times.proto(MINUTE)).build();
    Flow flow = Flow.of("w", Call.task("a"), Call.task("b"), Call.task("c"));
    History run = world.admin.launch(flow, 1, settings);
    for (String node : List.of("a", "b", "c")) {
      world.pass(MINUTE);
      world.gateway.attemptAt(node).start();
    }
    world.settle();

    assertThat(run.transitions.stream().filter(Transition::hasBudgetOverrun))
        .singleElement()
        .extracting(
            t -> t.getBudgetOverrun().getAttempt().getNodeId(),
            t -> t.getBudgetOverrun().getWaited().getSeconds())
        .containsExactly("b", 120L);
    assertThat(world.store.metrics).containsExactly("BUDGET_OVERRUN");
  }

  @Test
  void aLargeTemplateTravelsByReference() {
    editTasks(task -> task.putConfig("padding", "x".repeat(2_000_000)));
    History run = world.run(Flow.of("w", Call.task("a")), 1);

    assertThat(run.output()).isEqualTo(new Op.Task("a").apply(1));
    assertThat(launches()).singleElement().matches(LaunchAttempt::hasTemplateBlob);
  }

  @Test
  void aComposedMessageIsCapped() {
    world.gateway.hold("a");
    History run = world.launch(Flow.of("w", Call.task("a")), 1);
    world.settle();
    String huge = "€".repeat(100_000) + " the end";
    world.gateway.attemptAt("a").end(Gateway.failure(ErrorKind.USER, huge).setRecoverable(true));
    world.finish();

    assertThat(run.error().getMessageBytes().size()).isLessThanOrEqualTo(32 * 1024);
    assertThat(run.error().getMessage()).endsWith("the end");
  }

  private void editTasks(Consumer<TaskTemplate.Builder> edit) {
    world.admin.editWorkflows(
        closure -> {
          CompiledWorkflowClosure.Builder edited = closure.toBuilder();
          edited.getTasksBuilderList().forEach(task -> edit.accept(task.getTemplateBuilder()));
          return edited.build();
        });
  }

  private List<LaunchAttempt> launches() {
    return world.gateway.launches.stream().map(TaskCommand::getLaunch).toList();
  }

  private static AttemptReport.Builder lost() {
    return Gateway.failure(ErrorKind.SYSTEM, "lost").setRecoverable(true);
  }

  private static String summary(Transition transition) {
    if (transition.hasNodeChanged()) {
      return transition.getNodeChanged().getNodeId() + " " + transition.getNodeChanged().getPhase();
    }
    if (transition.hasAttemptChanged()) {
      var attempt = transition.getAttemptChanged();
      return "%s#%d %s"
          .formatted(
              attempt.getId().getNodeId(),
              attempt.getId().getAttempt(),
              attempt.getReport().getPhase());
    }
    return transition.getExecutionChanged().getPhase().name();
  }
}
