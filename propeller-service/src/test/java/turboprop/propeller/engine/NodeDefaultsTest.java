package turboprop.propeller.engine;

import static org.assertj.core.api.Assertions.assertThat;

import flyteidl.core.CompiledWorkflowClosure;
import flyteidl.core.ExecutionError.ErrorKind;
import flyteidl.core.Node;
import flyteidl.core.NodeMetadata;
import flyteidl.core.TaskExecution;
import flyteidl.core.WorkflowExecution;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import turboprop.propeller.sim.Call;
import turboprop.propeller.sim.Flow;
import turboprop.propeller.sim.Gateway;
import turboprop.propeller.sim.History;
import turboprop.propeller.sim.Op;
import turboprop.propeller.sim.Op.MapOver.Style;
import turboprop.propeller.sim.Ref;
import turboprop.propeller.sim.Tuning;
import turboprop.propeller.sim.World;
import turboprop.v1.AttemptReport;
import turboprop.v1.BlobRef;
import turboprop.v1.Data;
import turboprop.v1.RunSettings;

/** Flyte's settings for the engine. */
class NodeDefaultsTest {
  private static World withNodes(String settings) {
    return World.calm(Tuning.of("propeller: {node-config: {" + settings + "}}"));
  }

  @ParameterizedTest
  @CsvSource({"0, 3", "1, 2", "4, 5"})
  void defaultAttemptsAreForATaskWithoutRetriesAndDoNotMultiply(int retries, int attempts) {
    World world = withNodes("default-max-attempts: 3");
    Flow inner = Flow.of("inner", Call.of("a", new Op.Task("a").flaky(99)).retries(retries));
    world.run(Flow.of("w", Call.of("s", new Op.Sub(inner))), 1);

    assertThat(world.gateway.launched()).hasSize(attempts);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          interruptible-failure-threshold: 1                | [true, false, false, false]
          interruptible-failure-threshold: -2               | [true, true, false, false]
          interruptible-failure-threshold: -9               | [true, false, false, false]
          interruptible-failure-threshold: 0                | [true, true, true, true]
          max-node-retries-system-failures: 1               | [true, false]
          ignore-retry-cause: true, default-max-attempts: 3 | [true, true, false]
          """)
  void aTaskLeavesInterruptibleNodesAtTheThreshold(String settings, String interruptible) {
    World world = withNodes(settings);
    world.gateway.hold("a");
    Call call = Call.task("a").with(NodeMetadata.newBuilder().setInterruptible(true));
    History run = world.launch(Flow.of("w", call), 1);
    for (world.settle(); !run.hasEnded(); world.settle()) {
      world
          .gateway
          .attemptAt("a")
          .end(Gateway.failure(ErrorKind.SYSTEM, "lost").setRecoverable(true));
    }

    assertThat(
            world.gateway.launches.stream().map(it -> it.getLaunch().getInterruptible()).toList())
        .hasToString(interruptible);
  }

  @Test
  void theDefaultDeadlineEndsEachAttemptOfANodeWithoutATimeout() {
    World world = withNodes("default-deadlines: {node-execution-deadline: 1m}");
    History run = world.run(Flow.of("w", Call.of("a", new Op.Task("a").hanging(9)).retries(1)), 1);

    assertThat(world.gateway.launched()).hasSize(2);
    assertThat(run.error().getCode()).isEqualTo("RetriesExhausted|TimeoutExpired");
    assertThat(run.error().getMessage()).contains("timeout of 60 s");
  }

  @Test
  void aNodesOwnTimeoutReplacesBothDeadlines() {
    World world =
        withNodes("default-deadlines: {node-execution-deadline: 1m, node-active-deadline: 2m}");
    world.gateway.hold("a");
    world.launch(Flow.of("w", Call.task("a").timeout(Duration.ofHours(1))), 1);
    world.settle();
    world.gateway.attemptAt("a").start();
    world.pass(Duration.ofMinutes(59));

    assertThat(world.gateway.attemptAt("a").wasToldToStop()).isFalse();
  }

  @Test
  void aMapWhoseElementsHaveATimeoutGetsNoDefault() {
    World world = withNodes("default-deadlines: {node-execution-deadline: 1m}");
    world.gateway.hold("a");
    Call element = Call.task("a").timeout(Duration.ofHours(1));
    Op map = new Op.MapOver(element, MapsTest.numbers(1), 1, 0, Style.LEGACY);
    Call fold = Call.of("f", new Op.Fold(List.of(new Ref.Elements("m"))));
    world.launch(Flow.of("w", Call.of("m", map), fold), 1);
    world.pass(Duration.ofMinutes(59));

    assertThat(world.gateway.running()).singleElement().matches(it -> !it.wasToldToStop());
  }

  @Test
  void theActiveDeadlineSpansAttemptsWaitsAndRestartsAndIsFinal() {
    World world =
        withNodes("default-deadlines: {node-execution-deadline: 8m, node-active-deadline: 10m}");
    world.gateway.hold("a");
    History run = world.launch(Flow.of("w", Call.task("a").retries(5)), 1);
    world.pass(Duration.ofMinutes(6));
    world.gateway.attemptAt("a").end(Gateway.failure(ErrorKind.USER, "oops").setRecoverable(true));
    world.settle();
    Gateway.Attempt second = world.gateway.attemptAt("a");
    second.start();
    world.pass(Duration.ofMinutes(3));
    world.restart();
    assertThat(second.wasToldToStop()).isFalse();

    world.pass(Duration.ofMinutes(2));
    assertThat(second.wasToldToStop()).isTrue();
    second.end(AttemptReport.newBuilder().setPhase(TaskExecution.Phase.ABORTED));
    world.finish();
    assertThat(world.gateway.launched()).hasSize(2);
    assertThat(run.error().getMessage()).contains("active deadline of 600 s");
  }

  @ParameterizedTest
  @CsvSource({
    // behaviour, the map's concurrency (-1 for unset), tasks at once
    "unlimited, -1, 21",
    "workflow, -1, 4",
    "workflow, 0, 4",
    "workflow, 6, 13",
    "hybrid, -1, 4",
    "hybrid, 0, 21"
  })
  void mapsShareMaxParallelismAsConfigured(String behaviour, int concurrency, int atOnce) {
    World world =
        World.calm(
            Tuning.of(
                "propeller: {array-node-config: {default-parallelism-behavior: %s}}"
                    .formatted(behaviour)));
    world.admin.editWorkflows(closure -> concurrency < 0 ? withoutConcurrency(closure) : closure);
    world.gateway.hold("cell", "a");
    Call cell = Call.of("e", new Op.Task("cell"));
    Op map = new Op.MapOver(cell, MapsTest.numbers(10), 1, Math.max(0, concurrency), Style.PYTHON);
    Flow flow = Flow.of("w", Call.of("m", map), Call.of("n", map), Call.task("a"));
    History run =
        world.admin.launch(flow, 1, RunSettings.newBuilder().setMaxParallelism(4).build());
    world.settle();
    assertThat(world.gateway.running()).hasSize(atOnce);

    world.gateway.attemptAt("a").work();
    world.settle();
    world.restart();
    world.settle();
    assertThat(world.gateway.running()).hasSize(atOnce == 4 ? 4 : atOnce - 1);
    for (; !world.gateway.running().isEmpty(); world.settle()) {
      List<Gateway.Attempt> running = world.gateway.running();
      assertThat(running).hasSizeLessThanOrEqualTo(atOnce);
      running.get(0).work();
    }
    assertThat(run.phase()).isEqualTo(WorkflowExecution.Phase.SUCCEEDED);
  }

  @Test
  void outputsOverTheConfiguredSizeFailTheTask() {
    World world = World.calm(Tuning.of("storage: {limits: {maxDownloadMBs: 1}}"));
    world.gateway.hold("a");
    History run = world.launch(Flow.of("w", Call.task("a").retries(2)), 1);
    world.settle();
    var outputs = Data.newBuilder().setBlob(BlobRef.newBuilder().setUri("big").setSize(2 << 20));
    world
        .gateway
        .attemptAt("a")
        .end(
            AttemptReport.newBuilder().setPhase(TaskExecution.Phase.SUCCEEDED).setOutputs(outputs));
    world.finish();

    assertThat(run.error().getCode()).isEqualTo("OutputSizeExceeded");
  }

  private static CompiledWorkflowClosure withoutConcurrency(CompiledWorkflowClosure closure) {
    CompiledWorkflowClosure.Builder edited = closure.toBuilder();
    edited.getPrimaryBuilder().getTemplateBuilder().getNodesBuilderList().stream()
        .filter(Node.Builder::hasArrayNode)
        .forEach(node -> node.getArrayNodeBuilder().clearParallelism());
    return edited.build();
  }
}
