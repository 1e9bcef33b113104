package turboprop.propeller.engine;

import static java.util.Map.entry;
import static org.assertj.core.api.Assertions.assertThat;

import flyteidl.core.CompiledWorkflowClosure;
import flyteidl.core.NodeMetadata;
import flyteidl.core.WorkflowExecution;
import java.time.Duration;
import java.util.Optional;
import org.junit.jupiter.api.Test;
import turboprop.propeller.sim.Call;
import turboprop.propeller.sim.Flow;
import turboprop.propeller.sim.History;
import turboprop.propeller.sim.Op;
import turboprop.propeller.sim.Tuning;
import turboprop.propeller.sim.World;
import turboprop.v1.NodeChanged;
import turboprop.v1.RunSettings;
import turboprop.workflow.types.Literals;

class ControlFlowTest {
  private static final Call BAD = Call.of("bad", new Op.Task("bad").fatal());

  private final World world = World.calm();

  @Test
  void aFailureAbortsTheOthersAndThenRunsTheHandlerWithTheError() {
    Call slow = Call.of("slow", new Op.Task("slow").hanging(1));
    Call handler = Call.of("fn0", new Op.Task("tidy").flaky(1)).retries(1);
    History run =
        world.run(Flow.of("w", BAD, slow, Call.task("next").on("slow")).handledBy(handler), 1);

    assertThat(run.error().getMessage()).isEqualTo("bad broke");
    assertThat(run.phases())
        .containsOnly(entry("bad", "FAILED"), entry("slow", "ABORTED"), entry("fn0", "SUCCEEDED"));
    assertThat(run.node("fn0").getInputs().getInline().getLiteralsOrThrow("err"))
        .isEqualTo(Literals.failure("bad broke", "bad"));
  }

  @Test
  void anAbortReachesTheFailureHandler() {
    Call handler = Call.of("fn0", new Op.Task("tidy").hanging(1));
    History run = world.launch(Flow.of("w", BAD).handledBy(handler), 1);
    world.settle();
    assertThat(run.phase()).isEqualTo(WorkflowExecution.Phase.FAILING);

    world.admin.abort(run, "enough");
    world.finish();
    assertThat(run.phases()).containsEntry("fn0", "ABORTED");
  }

  @Test
  void aSubWorkflowFollowsItsOwnPolicy() {
    Flow inner =
        Flow.of("inner", BAD, Call.task("a"), Call.task("b").on("a"), Call.task("c").on("bad"));
    History run = world.run(Flow.of("w", Call.of("s", new Op.Sub(inner.failingLate()))), 1);

    assertThat(run.phases())
        .contains(entry("s", "FAILED"), entry("s-0-b", "SUCCEEDED"), entry("s-0-c", "SKIPPED"));
  }

  @Test
  void aSubWorkflowFollowsItsOwnInterruptibleDefault() {
    world.admin.editWorkflows(
        closure -> {
          CompiledWorkflowClosure.Builder edited = closure.toBuilder();
          edited
              .getSubWorkflowsBuilder(0)
              .getTemplateBuilder()
              .getMetadataDefaultsBuilder()
              .setInterruptible(true);
          return edited.build();
        });
    Call sub = Call.of("s", new Op.Sub(Flow.of("inner", Call.task("b")))).on("a");
    world.run(Flow.of("w", Call.task("a"), sub), 1);

    assertThat(world.gateway.launches.stream().map(c -> c.getLaunch().getInterruptible()))
        .containsExactly(false, true);
  }

  @Test
  void aSubWorkflowsNodeOverridesItsInterruptibleDefault() {
    Call sub = Call.of("s", new Op.Sub(Flow.of("inner", Call.task("a"))));
    world.run(Flow.of("w", sub.with(NodeMetadata.newBuilder().setInterruptible(true))), 1);

    assertThat(world.gateway.launches.get(0).getLaunch().getInterruptible()).isTrue();
  }

  @Test
  void aBranchWaitsOnlyForWhatItsChosenArmNeeds() {
    world.gateway.hold("late");
    Op branch = new Op.Branch(10, Call.task("small"), Optional.of(Call.task("large").on("late")));
    Flow flow = Flow.of("w", Call.task("late"), Call.of("b", branch));
    History small = world.launch(flow, 1);
    History large = world.launch(flow, 99);
    world.settle();

    assertThat(small.phases()).contains(entry("b", "SUCCEEDED"), entry("b-0-b-small", "SUCCEEDED"));
    assertThat(large.phases()).containsOnly(entry("b", "RUNNING"), entry("late", "RUNNING"));
    assertThat(large.node("b").getKind()).isEqualTo(NodeChanged.Kind.BRANCH);
  }

  @Test
  void aSleepOutlastsTheTimeoutThatFlytekitGivesIt() {
    Call nap = Call.of("nap", new Op.Sleep(Duration.ofHours(3))).timeout(Duration.ofHours(1));
    History run = world.launch(Flow.of("w", nap, Call.task("a").behind("nap")), 1);
    world.pass(Duration.ofMinutes(179));
    assertThat(run.phases()).containsOnly(entry("nap", "RUNNING"));

    world.restart();
    world.pass(Duration.ofMinutes(1));
    assertThat(run.phase()).isEqualTo(WorkflowExecution.Phase.SUCCEEDED);
  }

  @Test
  void gatesWithOneSignalIdShareItsFirstValue() {
    Op ask = new Op.Signal("n", Optional.empty());
    History run =
        world.launch(Flow.of("w", Call.of("one", ask), Call.of("two", ask).behind("one")), 1);
    world.settle();
    world.admin.signal(run, "n", Literals.of(7));
    world.admin.signal(run, "n", Literals.of(8));
    world.finish();

    assertThat(run.output()).isEqualTo(7);
  }

  @Test
  void anEchoWaitsForTheConfiguredDelay() {
    World slow = World.calm(Tuning.configured("echoDelay: 5s"));
    History run = slow.launch(Flow.of("w", Call.of("e", new Op.Echo())), 42);
    slow.pass(Duration.ofSeconds(4));
    assertThat(run.hasEnded()).isFalse();

    slow.pass(Duration.ofSeconds(1));
    assertThat(run.output()).isEqualTo(42);
  }

  @Test
  void aChildAbortedBeforeItHasStartedStartsNothing() {
    world.admin.withholdChildren();
    Flow child = Flow.of("child", Call.task("a"));
    History run = world.launch(Flow.of("w", Call.of("c", new Op.Child(child))), 1);
    world.settle();
    world.admin.abort(run, "enough");
    world.settle();
    assertThat(run.phase()).isEqualTo(WorkflowExecution.Phase.ABORTED);

    world.finish();
    assertThat(world.admin.execution(run.node("c").getChild()).phases()).isEmpty();
    assertThat(world.gateway.launched()).isEmpty();
  }

  @Test
  void aChildThatSomeoneAbortsFailsItsNode() {
    Flow child = Flow.of("child", Call.of("a", new Op.Task("a").hanging(1)));
    History run = world.launch(Flow.of("w", Call.of("c", new Op.Child(child))), 1);
    world.settle();
    world.admin.abort(world.admin.execution(run.node("c").getChild()), "enough");
    world.finish();

    assertThat(run.error().getCode()).isEqualTo("RemoteChildWorkflowExecutionFailed");
  }

  @Test
  void aRefusedLaunchFailsWithAdminsReason() {
    Flow child = Flow.of("child", Call.task("a"));
    History run = world.launch(Flow.of("w", Call.of("c", new Op.Child(child))), 1);
    world.admin.unregister("child");
    world.finish();

    assertThat(run.error().getCode()).isEqualTo("RuntimeExecutionError");
    assertThat(run.error().getMessage()).contains("No launch plan child");
  }

  @Test
  void maxParallelismHoldsBackTasksAtAnyDepthButNotGates() {
    world.gateway.hold("a", "b", "c");
    Call sub = Call.of("s", new Op.Sub(Flow.of("inner", Call.task("b"), Call.task("c"))));
    Flow flow = Flow.of("w", Call.task("a"), sub, Call.of("ok", new Op.Approve("ok", true)));
    History run =
        world.admin.launch(flow, 1, RunSettings.newBuilder().setMaxParallelism(2).build());
    world.settle();
    assertThat(world.gateway.launched()).hasSize(2);
    assertThat(run.phases()).containsEntry("ok", "SUCCEEDED");

    world.gateway.running().get(0).work();
    world.settle();
    assertThat(world.gateway.launched()).containsExactlyInAnyOrder("a", "b", "c");
  }

  @Test
  void aNestedIdNeverTakesThatOfAnotherNode() {
    Call sub = Call.of("s", new Op.Sub(Flow.of("inner", Call.task("a"))));
    History run = world.run(Flow.of("w", sub, Call.task("s-0-a").on("s")), 1);

    assertThat(run.phases()).hasSize(3);
    assertThat(run.node("s-0-a").getParentNodeId()).isEmpty();
  }
}
