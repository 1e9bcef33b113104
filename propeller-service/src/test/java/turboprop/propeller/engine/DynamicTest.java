package turboprop.propeller.engine;

import static java.util.Map.entry;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.protobuf.ByteString;
import flyteidl.core.CompiledWorkflowClosure;
import flyteidl.core.DynamicJobSpec;
import flyteidl.core.ExecutionError.ErrorKind;
import flyteidl.core.LiteralMap;
import flyteidl.core.TaskExecution;
import flyteidl.core.WorkflowExecution;
import java.time.Duration;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;
import turboprop.propeller.sim.Call;
import turboprop.propeller.sim.Flow;
import turboprop.propeller.sim.History;
import turboprop.propeller.sim.Op;
import turboprop.propeller.sim.Tuning;
import turboprop.propeller.sim.World;
import turboprop.v1.AttemptReport;
import turboprop.v1.BlobRef;
import turboprop.v1.NodeChanged;
import turboprop.v1.RunSettings;
import turboprop.workflow.types.Literals;

class DynamicTest {
  private static final Op.Task BODY = new Op.Task("body");

  private final World world = World.calm();

  @Test
  void childrenCarryTheirLineageAndTheGraphIsCompiledOnce() {
    world.gateway.hold("dn0");
    History run = world.launch(around(Call.task("dn0")), 5);
    world.settle();
    assertThat(run.phases())
        .containsOnly(entry("d", "DYNAMIC_RUNNING"), entry("d-0-dn0", "RUNNING"));
    assertThat(run.node("d").hasDynamicWorkflow()).isTrue();

    world.restart();
    world.gateway.attemptAt("d-0-dn0").work();
    world.finish();
    assertThat(run.output()).isEqualTo(new Op.Task("dn0").apply(5));
    assertThat(world.store.metrics)
        .containsExactly(
            "RETRIEVE_DYNAMIC_SPEC", "BUILD_DYNAMIC_WORKFLOW", "DYNAMIC_WORKFLOW_CACHE_HIT");
  }

  @Test
  void aLostCopyIsCountedAndCompiledAgain() {
    world.gateway.hold("dn0");
    History run = world.launch(around(Call.task("dn0")), 5);
    world.settle();
    world.store.blobs.remove(run.node("d").getDynamicWorkflow().getUri());
    world.restart();
    world.gateway.attemptAt("d-0-dn0").work();
    world.finish();

    assertThat(run.phase()).isEqualTo(WorkflowExecution.Phase.SUCCEEDED);
    assertThat(world.store.metrics)
        .endsWith("CACHE_ERR", "RETRIEVE_DYNAMIC_SPEC", "BUILD_DYNAMIC_WORKFLOW");
  }

  @Test
  void anOutageIsWaitedOutAndACopyThatCannotBeStoredFailsNothing() {
    AtomicInteger calls = new AtomicInteger();
    // Two reads of the spec fail, the third works, and then the write fails.
    world.storeFails(() -> calls.incrementAndGet() != 3);
    History run = world.run(around(Call.task("dn0")), 5);

    assertThat(run.phase()).isEqualTo(WorkflowExecution.Phase.SUCCEEDED);
    assertThat(world.gateway.launched()).containsExactly("body", "dn0");
    assertThat(world.store.metrics).endsWith("CACHE_ERR");
  }

  @Test
  void aGraphThatDoesNotCompileFailsAtOnceAndTheHandlerRuns() {
    Flow flow = around(Call.task("dn0").on("nowhere"));
    Call retried = flow.calls().get(0).retries(3);
    History run = world.run(Flow.of("w", retried).handledBy(Call.task("fn0")), 5);

    assertThat(run.error().getCode()).isEqualTo("DynamicWorkflowBuildFailed");
    assertThat(run.error().getKind()).isEqualTo(ErrorKind.USER);
    assertThat(run.error().getMessage()).contains("nowhere");
    assertThat(world.gateway.launched()).containsExactly("body", "fn0");
    assertThat(run.node("d").getKind()).isEqualTo(NodeChanged.Kind.TASK);
  }

  @Test
  void anUnregisteredLaunchPlanIsABuildFailure() {
    world.admin.unregister("child");
    History run =
        world.run(around(Call.of("dn0", new Op.Child(Flow.of("child", Call.task("a"))))), 5);

    assertThat(run.error().getCode()).isEqualTo("DynamicWorkflowBuildFailed");
    assertThat(run.error().getMessage()).contains("child");
  }

  @Test
  void futuresThatCannotBeDecodedFailForGood() {
    History run = leaving(ByteString.copyFromUtf8("\u007f is no protobuf"));
    world.finish();

    assertThat(run.error().getMessage()).contains("Cannot decode");
    assertThat(world.gateway.launched()).hasSize(1);
  }

  @Test
  void futuresThatAreGoneAreASystemFault() {
    ByteString futures = ByteString.copyFromUtf8("gone");
    leaving(futures);
    world.store.blobs.values().remove(futures);
    world.settle();

    assertThat(world.gateway.launched()).containsExactly("body", "body");
  }

  @Test
  void aGraphWithoutTheTasksOutputsFails() {
    History run = leaving(DynamicJobSpec.getDefaultInstance().toByteString());
    world.finish();

    assertThat(run.error().getCode()).isEqualTo("DynamicWorkflowOutputsNotFound");
  }

  @Test
  void outputsAreCheckedAgainstTheTasksInterface() {
    assertThat(withChildOutputs(LiteralMap.newBuilder()).error().getCode())
        .isEqualTo("DynamicWorkflowOutputsNotFound");
    assertThat(
            withChildOutputs(LiteralMap.newBuilder().putLiterals("o", Literals.of("x")))
                .error()
                .getMessage())
        .contains("integer", "string");
  }

  @Test
  void onlyARecoverableFailureInsideSpendsTheTasksRetries() {
    Call flaky =
        Call.of("s", new Op.Sub(Flow.of("inner", Call.of("a", new Op.Task("a").flaky(1)))));
    History retried = world.run(Flow.of("w1", around(flaky).calls().get(0).retries(1)), 5);
    assertThat(retried.phases()).containsKeys("d-0-s", "d-1-s");
    assertThat(retried.error().getCode()).isEqualTo("RetriesExhausted|Oops");

    Call fatal = Call.of("b", new Op.Task("b").fatal());
    History failed = world.run(Flow.of("w2", around(fatal).calls().get(0).retries(1)), 5);
    assertThat(failed.phases()).containsOnlyKeys("d", "d-0-b");
  }

  @Test
  void theTimeoutCoversTheChildren() {
    Call node = around(Call.of("dn0", new Op.Task("dn0").hanging(1))).calls().get(0);
    History run = world.run(Flow.of("w", node.timeout(Duration.ofMinutes(1)).retries(1)), 5);

    assertThat(run.error().getCode()).isEqualTo("RetriesExhausted|TimeoutExpired");
    assertThat(run.phases()).contains(entry("d-0-dn0", "ABORTED"), entry("d-1-dn0", "ABORTED"));
  }

  @Test
  void recursionThatBranchesForEverSoonMeetsTheLimit() {
    History run =
        world.admin.launch(endless(), 1, RunSettings.newBuilder().setMaxParallelism(4).build());
    world.finish();

    assertThat(run.error().getMessage()).contains("100 levels", "turboprop.engine.maxNesting");
    // Breadth first, it would take 2^100 tasks to get there.
    assertThat(world.gateway.launches.size()).isLessThan(2000);
  }

  @Test
  void anExecutionHasALimitOnAllItsNodes() {
    World small = World.calm(Tuning.configured("maxNodes: 500"));

    assertThat(small.run(endless(), 1).error().getMessage()).contains("500 nodes", "maxNodes");
  }

  @Test
  void futuresOverTheLimitAreNotEvenRead() {
    world.gateway.hold("body");
    History run = world.launch(around(Call.task("dn0")), 5);
    world.settle();
    BlobRef.Builder huge = BlobRef.newBuilder().setUri("futures.pb").setSize(3L << 30);
    world.gateway.attemptAt("d").end(succeeded().setFutures(huge));
    world.finish();

    assertThat(run.error().getCode()).isEqualTo("DynamicWorkflowBuildFailed");
    assertThat(run.error().getMessage()).contains("3221225472 bytes", "256 MiB");
  }

  @Test
  void aSerializedTaskThatCallsItselfMeetsTheLimitInsteadOfWaitingForItsOwnLease() {
    History run = world.run(serializedLoop(), 1);

    assertThat(run.error().getMessage()).contains("100 levels");
  }

  private static Flow endless() {
    Op self = new Op.Dynamic(BODY, x -> endless());
    return Flow.of("endless", Call.of("left", self), Call.of("right", self));
  }

  private static Flow serializedLoop() {
    Op self = new Op.Dynamic(BODY.cached(Op.Cache.SERIALIZED), x -> serializedLoop());
    return Flow.of("loop", Call.of("again", self));
  }

  private static Flow around(Call child) {
    return Flow.of("w", Call.of("d", new Op.Dynamic(BODY, x -> Flow.of("graph", child))));
  }

  private History leaving(ByteString futures) {
    world.gateway.hold("body");
    History run = world.launch(around(Call.task("dn0")), 5);
    world.settle();
    world.gateway.attemptAt("d").end(succeeded().setFutures(world.store.write(futures)));
    return run;
  }

  /** From a child execution, since a task's own outputs are checked before they get this far. */
  private static History withChildOutputs(LiteralMap.Builder outputs) {
    World world = World.calm();
    world.admin.editWorkflows(
        closure -> {
          CompiledWorkflowClosure.Builder edited = closure.toBuilder();
          var workflow = edited.getPrimaryBuilder().getTemplateBuilder();
          if (workflow.getId().getName().equals("child")) {
            workflow.clearOutputs();
            outputs
                .getLiteralsMap()
                .forEach(
                    (name, value) ->
                        workflow
                            .addOutputsBuilder()
                            .setVar(name)
                            .getBindingBuilder()
                            .setScalar(value.getScalar()));
          }
          return edited.build();
        });
    return world.run(around(Call.of("dn0", new Op.Child(Flow.of("child", Call.task("a"))))), 5);
  }

  private static AttemptReport.Builder succeeded() {
    return AttemptReport.newBuilder().setPhase(TaskExecution.Phase.SUCCEEDED);
  }
}
