package turboprop.propeller.engine;

import static org.assertj.core.api.Assertions.assertThat;

import flyteidl.core.CatalogCacheStatus;
import flyteidl.core.CompiledWorkflowClosure;
import flyteidl.core.ExecutionError.ErrorKind;
import flyteidl.core.Literal;
import flyteidl.core.LiteralMap;
import flyteidl.core.LiteralOffloadedMetadata;
import flyteidl.core.SimpleType;
import flyteidl.core.TaskExecution;
import flyteidl.core.WorkflowExecution;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;
import turboprop.propeller.sim.Call;
import turboprop.propeller.sim.Flow;
import turboprop.propeller.sim.Gateway;
import turboprop.propeller.sim.History;
import turboprop.propeller.sim.Op;
import turboprop.propeller.sim.Oracle;
import turboprop.propeller.sim.Ref;
import turboprop.propeller.sim.World;
import turboprop.v1.AttemptReport;
import turboprop.v1.Data;
import turboprop.v1.Transition;
import turboprop.workflow.types.Literals;
import turboprop.workflow.types.Types;

/** What is recorded of an attempt is what became of it. */
class OutcomesTest {
  private final World world = World.calm();

  @Test
  void anOutputOfTheWrongTypeFailsItsAttemptWhereverItIsStored() {
    LiteralMap text = output(Literals.of("three"));
    String uri = world.store.write(Literals.of("three")).getUri();
    Literal mislabelled =
        Literal.newBuilder()
            .setOffloadedMetadata(
                LiteralOffloadedMetadata.newBuilder()
                    .setUri(uri)
                    .setInferredType(Types.simple(SimpleType.INTEGER)))
            .build();
    world.gateway.hold("a");
    for (Data.Builder outputs :
        List.of(
            Data.newBuilder().setInline(text),
            Data.newBuilder().setBlob(world.store.write(text)),
            Data.newBuilder().setInline(output(mislabelled)),
            Data.newBuilder())) {
      History run =
          world.launch(Flow.of("w", Call.of("a", new Op.Task("a").cached(Op.Cache.ON))), 1);
      world.settle();
      world.gateway.attemptAt("a").end(success().setOutputs(outputs));
      world.restart();
      world.finish();

      assertThat(run.error().getCode()).isEqualTo("OutputTypeMismatch");
      assertThat(run.error().getMessage()).contains("output 'o'", "integer");
      assertThat(phases(run, "a")).containsExactly(TaskExecution.Phase.FAILED);
      assertThat(run.transitions).noneMatch(Transition::hasCacheWriteRequested);
    }
  }

  @Test
  void anElementIsHeldToTheTypeOfOneElement() {
    world.gateway.hold("cell");
    Op map = new Op.MapOver(Call.task("cell"), MapsTest.numbers(1), 1, 0, Op.MapOver.Style.PYTHON);
    History run = world.launch(Flow.of("w", Call.of("m", map), Call.task("z").behind("m")), 1);
    world.settle();
    LiteralMap list = output(Literals.list(List.of(Literals.of(1))));
    world.gateway.attemptAt("m").end(success().setOutputs(Data.newBuilder().setInline(list)));
    world.finish();

    assertThat(run.elements().get(0).getReport().getError().getCode())
        .isEqualTo("OutputTypeMismatch");
  }

  @Test
  void anExecutionWhoseOutputsCannotBeReadCanBeAborted() {
    world.gateway.hold("a");
    History run = world.launch(Flow.of("w", Call.task("a")), 1);
    world.settle();
    Data.Builder outputs = Data.newBuilder().setBlob(world.store.write(output(Literals.of(1))));
    world.gateway.attemptAt("a").end(success().setOutputs(outputs));
    world.holdJobs();
    world.admin.abort(run, "enough");
    world.pass(Duration.ofMinutes(1));

    assertThat(run.phase()).isEqualTo(WorkflowExecution.Phase.ABORTED);
    assertThat(phases(run, "a")).containsExactly(TaskExecution.Phase.ABORTED);
  }

  @Test
  void aPythonMapWithoutAnArrayNodeRunsAsAMap() {
    world.admin.editWorkflows(
        closure -> {
          CompiledWorkflowClosure.Builder edited = closure.toBuilder();
          edited.getTasksBuilderList().stream()
              .map(task -> task.getTemplateBuilder())
              .filter(task -> task.getType().equals("container_array"))
              .forEach(
                  task ->
                      task.setType("python-task")
                          .getContainerBuilder()
                          .addAllArgs(
                              List.of("pyflyte-map-execute", "--", "vars", "", "resolver")));
          return edited.build();
        });
    Op map = new Op.MapOver(Call.task("cell"), MapsTest.numbers(3), 1, 0, Op.MapOver.Style.LEGACY);
    Flow flow =
        Flow.of("w", Call.of("m", map), Call.of("f", new Op.Fold(List.of(new Ref.Elements("m")))));

    assertThat(world.run(flow, 1).output()).isEqualTo(Oracle.evaluate(flow, 1).value());
    assertThat(world.gateway.launches.get(0).getLaunch().getListedInputsList())
        .containsExactly("x");
    assertThat(world.gateway.launches.get(0).getLaunch().getAppendsIndex()).isFalse();
  }

  @Test
  void aDynamicAttemptEndsAsItsGraphDoes() {
    Flow graph = Flow.of("graph", Call.of("a", new Op.Task("a").flaky(1)));
    History run =
        world.run(
            Flow.of("w", Call.of("d", new Op.Dynamic(new Op.Task("d"), x -> graph)).retries(2)), 1);

    assertThat(run.attempts("d"))
        .hasSize(3)
        .extracting(Transition::getAttemptChanged)
        .allSatisfy(
            attempt -> {
              assertThat(attempt.getAfterGraph()).isTrue();
              assertThat(attempt.getReport().getPhase()).isEqualTo(TaskExecution.Phase.FAILED);
              assertThat(attempt.getReport().getError().getMessage()).contains("a flaked");
            });
  }

  @Test
  void aJobCancelledWhereItRanIsAbortedAndFailsItsNode() {
    world.gateway.hold("a");
    History run = world.launch(Flow.of("w", Call.task("a").retries(1)), 1);
    world.settle();
    world
        .gateway
        .attemptAt("a")
        .end(Gateway.failure(ErrorKind.USER, "cancelled").setAbortedElsewhere(true));
    world.finish();

    assertThat(phases(run, "a")).containsExactly(TaskExecution.Phase.ABORTED);
    assertThat(run.error().getMessage()).isEqualTo("cancelled");
  }

  @Test
  void onlyTheWinnerOfARaceSaysThatItFilledTheCache() {
    world.gateway.hold("a");
    Flow flow = Flow.of("w", Call.of("a", new Op.Task("a").cached(Op.Cache.ON)));
    History winner = world.launch(flow, 1);
    History loser = world.launch(flow, 1);
    world.settle();
    world.gateway.running().forEach(Gateway.Attempt::work);
    world.finish();

    assertThat(winner.node("a").getCacheStatus()).isEqualTo(CatalogCacheStatus.CACHE_POPULATED);
    assertThat(loser.node("a").getCacheStatus()).isEqualTo(CatalogCacheStatus.CACHE_MISS);
  }

  @Test
  void aTaskWithoutOutputsIsCachedToo() {
    world.admin.editWorkflows(
        closure -> {
          CompiledWorkflowClosure.Builder edited = closure.toBuilder();
          edited.getTasksBuilderList().stream()
              .map(task -> task.getTemplateBuilder())
              .filter(task -> task.getId().getName().equals("a"))
              .forEach(task -> task.getInterfaceBuilder().clearOutputs());
          return edited.build();
        });
    Flow flow =
        Flow.of(
            "w", Call.of("a", new Op.Task("a").cached(Op.Cache.ON)), Call.task("b").behind("a"));
    world.run(flow, 1);

    assertThat(world.run(flow, 1).node("a").getCacheStatus())
        .isEqualTo(CatalogCacheStatus.CACHE_HIT);
    assertThat(world.gateway.launched()).containsExactly("a", "b", "b");
  }

  private static List<TaskExecution.Phase> phases(History run, String node) {
    return run.attempts(node).stream()
        .map(last -> last.getAttemptChanged().getReport().getPhase())
        .toList();
  }

  private static LiteralMap output(Literal value) {
    return LiteralMap.newBuilder().putLiterals("o", value).build();
  }

  private static AttemptReport.Builder success() {
    return AttemptReport.newBuilder().setPhase(TaskExecution.Phase.SUCCEEDED);
  }
}
