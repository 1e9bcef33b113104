package turboprop.propeller.engine;

import static java.util.Map.entry;
import static org.assertj.core.api.Assertions.assertThat;

import flyteidl.core.CatalogCacheStatus;
import flyteidl.core.CompiledTask;
import flyteidl.core.CompiledWorkflowClosure;
import flyteidl.core.ExecutionError.ErrorKind;
import flyteidl.core.Literal;
import flyteidl.core.LiteralMap;
import flyteidl.core.LiteralOffloadedMetadata;
import flyteidl.core.Node;
import flyteidl.core.RuntimeMetadata;
import flyteidl.core.SimpleType;
import flyteidl.core.TaskExecution;
import flyteidl.core.Variable;
import java.util.List;
import java.util.function.Consumer;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;
import turboprop.propeller.engine.run.EngineStore;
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
import turboprop.v1.Data;
import turboprop.v1.ElementChanged;
import turboprop.v1.LaunchAttempt;
import turboprop.v1.Transition;
import turboprop.workflow.types.Literals;
import turboprop.workflow.types.Types;

class MapsTest {
  private static final Op.Task CELL = new Op.Task("cell");
  private static final Call FOLD = Call.of("f", new Op.Fold(List.of(new Ref.Elements("m"))));

  private final World world = World.calm();

  @Test
  void anElementGetsOnlyItsOwnValueAndIsToldHowItsProgramReadsIt() {
    for (Style style : Style.values()) {
      world.gateway.launches.clear();
      world.run(Flow.of("w" + style, map(CELL, 3, 1, style), FOLD), 0);

      LaunchAttempt last = world.gateway.launches.get(2).getLaunch();
      assertThat(last.getInputs().getInline().getLiteralsMap())
          .containsOnly(entry("x", Literals.of(2)));
      assertThat(last.getListedInputsList())
          .isEqualTo(style == Style.REFERENCE ? List.of() : List.of("x"));
      assertThat(last.getAppendsIndex()).isEqualTo(style == Style.LEGACY);
    }
  }

  @Test
  void aRatioIsTakenAsWrittenAndFailuresLeaveGaps() {
    world.gateway.hold("cell");
    History run = world.launch(Flow.of("w", map(CELL, 10, 0.1f, Style.PYTHON), FOLD), 0);
    world.settle();
    world.gateway.running().get(9).work();
    world.gateway.running().forEach(attempt -> attempt.end(Gateway.failure(ErrorKind.USER, "no")));
    world.finish();

    assertThat(
            run.node("m")
                .getOutputs()
                .getInline()
                .getLiteralsOrThrow("o")
                .getCollection()
                .getLiteralsList())
        .hasSize(10)
        .endsWith(Literals.none(), Literals.of(CELL.apply(9)));
  }

  @Test
  void anAbortedElementWhoseStartWasLostStaysInDoubt() {
    world.gateway.hold("cell");
    History run = world.launch(Flow.of("w", map(CELL, 2, 1, Style.PYTHON), FOLD), 0);
    world.settle();
    List<Gateway.Attempt> cells = world.gateway.running();
    world.admin.abort(run, "enough");
    world.settle();
    AttemptReport.Builder lost = Gateway.failure(ErrorKind.USER, "the answer was lost");
    lost.getErrorBuilder().setCode("OutcomeUnknown");
    cells.get(0).end(lost);
    cells.get(1).end(AttemptReport.newBuilder().setPhase(TaskExecution.Phase.ABORTED));
    world.finish();

    assertThat(run.elements().stream().map(element -> element.getReport().getStopUnconfirmed()))
        .containsExactly(true, false);
    assertThat(run.elements().get(0).getReport().getReason())
        .isEqualTo("Stop unconfirmed: the answer was lost");
  }

  @Test
  void outputsThatTogetherWouldFillTheHeapFailTheMap() {
    Flow wide = Flow.of("w", map(CELL, 8000, 1, Style.PYTHON), FOLD);
    world.store.sizeLimit = new EngineStore.SizeLimit(50_000, Long.MAX_VALUE);
    assertThat(world.run(wide, 0).error().getMessage()).contains("over the 50000 bytes");

    world.store.sizeLimit = new EngineStore.SizeLimit(Long.MAX_VALUE, 20_000);
    assertThat(world.run(wide, 0).error().getMessage()).contains("over the 20000 parts");
  }

  @Test
  void aHopelessMapStopsAndEveryElementShowsItsTruePhase() {
    world.gateway.hold("cell");
    History run = world.launch(Flow.of("w", map(CELL, 3, 1, Style.PYTHON), FOLD), 0);
    world.settle();
    List<Gateway.Attempt> cells = world.gateway.running();
    cells.get(1).end(Gateway.failure(ErrorKind.USER, "no"));
    world.settle();
    assertThat(cells.get(0).wasToldToStop()).isTrue();
    cells.get(0).work();
    cells.get(2).end(AttemptReport.newBuilder().setPhase(TaskExecution.Phase.ABORTED));
    world.finish();

    assertThat(run.error().getMessage()).contains("[1]: no");
    assertThat(run.elements().stream().map(element -> element.getReport().getPhase().name()))
        .containsExactly("SUCCEEDED", "FAILED", "ABORTED");
  }

  @Test
  void aHopelessMapCanBeAskedToRunAllItsElements() {
    editMap(node -> node.getArrayNodeBuilder().setRunAllSubNodes(true).setParallelism(1));
    History run =
        world.run(Flow.of("w", map(CELL.fatalOnMultiplesOf(2), 4, 1, Style.PYTHON), FOLD), 0);

    assertThat(run.error().getMessage()).contains("[0]: cell broke", "[2]: cell broke");
    assertThat(run.elements()).hasSize(4);
  }

  @Test
  void concurrencyKeepsTheLowestIndexesActive() {
    world.gateway.hold("cell");
    Op map = new Op.MapOver(Call.of("e", CELL), numbers(5), 1, 2, Style.LEGACY);
    world.launch(Flow.of("w", Call.of("m", map), FOLD), 0);
    world.settle();
    world.gateway.running().get(1).work();
    world.settle();

    assertThat(world.gateway.running().stream().map(a -> a.command.getAttempt().getElement()))
        .containsExactly(0, 2);
  }

  @Test
  void aShortTaskBesideAWideSlowMapFinishesAtOnce() {
    world.gateway.hold("cell");
    Flow flow =
        Flow.of(
            "w", map(CELL, 5000, 1, Style.PYTHON), Call.task("a"), Call.task("b").on("a"), FOLD);
    History run = world.launch(flow, 0);
    world.settle();
    assertThat(run.phases()).containsEntry("b", "SUCCEEDED");
    assertThat(world.gateway.running()).hasSize(Tuning.DEFAULT.launchWindow());

    world.restart();
    world.gateway.running().subList(0, 10).forEach(Gateway.Attempt::start);
    world.settle();
    assertThat(world.gateway.running()).hasSize(Tuning.DEFAULT.launchWindow() + 10);
  }

  @Test
  void anOffloadedListIsOpenedSoThatEachElementHasItsOwnCacheKey() {
    Literal list = Literals.list(List.of(Literals.of(1), Literals.of(2)));
    String uri = world.store.write(list.toByteString()).getUri();
    editMap(
        node ->
            node.getInputsBuilder(0)
                .getBindingBuilder()
                .setOffloadedMetadata(LiteralOffloadedMetadata.newBuilder().setUri(uri)));
    History run =
        world.run(Flow.of("w", map(CELL.cached(Op.Cache.SERIALIZED), 0, 1, Style.PYTHON), FOLD), 0);

    assertThat(run.elements().stream().map(ElementChanged::getCacheStatus))
        .containsExactly(CatalogCacheStatus.CACHE_POPULATED, CatalogCacheStatus.CACHE_POPULATED);
  }

  @Test
  void listsOfUnequalLengthAreRefusedUnlessBound() {
    Consumer<Node.Builder> addEmptyList =
        node ->
            node.addInputsBuilder().setVar("y").getBindingBuilder().getCollectionBuilder().clear();
    editMap(addEmptyList);
    History refused = world.run(Flow.of("w1", map(CELL, 2, 1, Style.PYTHON), FOLD), 0);
    assertThat(refused.error().getCode()).isEqualTo("InvalidArrayLength");
    assertThat(refused.error().getMessage()).contains("x=2", "y=0");

    editMap(addEmptyList.andThen(node -> node.getArrayNodeBuilder().addBoundInputs("y")));
    assertThat(world.run(Flow.of("w2", map(CELL, 2, 1, Style.PYTHON), FOLD), 0).elements())
        .hasSize(2);
  }

  @Test
  void aLargeMapOutputReachesAChildByReference() {
    world.gateway.hold("cell");
    world.admin.withholdChildren();
    world.admin.editWorkflows(
        closure -> {
          CompiledWorkflowClosure.Builder edited = closure.toBuilder();
          Variable texts =
              Variable.newBuilder().setType(Types.listOf(Types.simple(SimpleType.STRING))).build();
          edited
              .getTasksBuilderList()
              .forEach(
                  task ->
                      task.getTemplateBuilder()
                          .getInterfaceBuilder()
                          .getOutputsBuilder()
                          .putVariables("o", texts));
          edited.getPrimaryBuilder().getTemplateBuilder().getNodesBuilderList().stream()
              .filter(Node.Builder::hasWorkflowNode)
              .forEach(
                  node ->
                      node.getInputsBuilder(0)
                          .getBindingBuilder()
                          .getPromiseBuilder()
                          .setNodeId("m")
                          .setVar("o"));
          return edited.build();
        });
    Call child = Call.of("c", new Op.Child(Flow.of("child", Call.task("a"))));
    History run = world.launch(Flow.of("w", map(CELL, 26, 1, Style.PYTHON), child), 0);
    world.settle();
    Data megabyte =
        world.store.toData(
            LiteralMap.newBuilder().putLiterals("o", Literals.of("x".repeat(1 << 20))).build());
    world
        .gateway
        .running()
        .forEach(
            a ->
                a.end(
                    AttemptReport.newBuilder()
                        .setPhase(TaskExecution.Phase.SUCCEEDED)
                        .setOutputs(megabyte)));
    world.settle();

    Transition request = run.transitions.get(run.transitions.size() - 1);
    assertThat(request.getChildLaunchRequested().getInputs().getBlob().getSize())
        .isGreaterThan(26L << 20);
  }

  @Test
  void limitsOnElementsAndOutputsNameTheirSettings() {
    Flow flow = Flow.of("w", map(CELL, 200, 1, Style.PYTHON), FOLD);

    assertThat(
            World.calm(Tuning.configured("maxMapElements: 199")).run(flow, 0).error().getMessage())
        .contains("200 elements", "turboprop.engine.maxMapElements");
    assertThat(
            World.calm(Tuning.configured("maxMapOutputSize: 1000"))
                .run(flow, 0)
                .error()
                .getMessage())
        .contains("1000 bytes", "turboprop.engine.maxMapOutputSize");
  }

  @Test
  void aLargeBoundInputIsStoredOnceAndStillCountsInTheCacheKey() {
    Literal large = Literals.of("a".repeat(100_000));
    runWithBound("w1", large, "1.16.2");

    assertThat(world.gateway.launches.subList(0, 3))
        .extracting(c -> c.getLaunch().getInputs().getInline().getLiteralsOrThrow("y"))
        .extracting(y -> world.store.parse(Literal.parser(), y.getOffloadedMetadata().getUri()))
        .containsExactly(large, large, large);
    assertThat(runWithBound("w2", large, "1.16.2").elements())
        .extracting(ElementChanged::getCacheStatus)
        .containsOnly(CatalogCacheStatus.CACHE_HIT);
    assertThat(runWithBound("w3", Literals.of("b".repeat(100_000)), "1.16.2").elements())
        .extracting(ElementChanged::getCacheStatus)
        .containsOnly(CatalogCacheStatus.CACHE_POPULATED);
  }

  @Test
  void aFlytekitThatCannotFetchABoundInputGetsItWhole() {
    Literal large = Literals.of("a".repeat(100_000));
    runWithBound("w", large, "1.13.5");

    Data inputs = world.gateway.launches.get(0).getLaunch().getInputs();
    assertThat(world.store.open(inputs).getLiteralsOrThrow("y")).isEqualTo(large);
  }

  private History runWithBound(String name, Literal bound, String flytekit) {
    world.admin.editWorkflows(
        closure -> {
          CompiledWorkflowClosure.Builder edited = closure.toBuilder();
          for (CompiledTask.Builder task : edited.getTasksBuilderList()) {
            task.getTemplateBuilder()
                .setType("python-task")
                .getMetadataBuilder()
                .getRuntimeBuilder()
                .setType(RuntimeMetadata.RuntimeType.FLYTE_SDK)
                .setFlavor("python")
                .setVersion(flytekit);
          }
          for (Node.Builder node :
              edited.getPrimaryBuilder().getTemplateBuilder().getNodesBuilderList()) {
            if (node.hasArrayNode()) {
              node.addInputsBuilder().setVar("y").getBindingBuilder().setScalar(bound.getScalar());
              node.getArrayNodeBuilder().addBoundInputs("y");
            }
          }
          return edited.build();
        });
    return world.run(Flow.of(name, map(CELL.cached(Op.Cache.ON), 3, 1, Style.PYTHON), FOLD), 0);
  }

  private void editMap(Consumer<Node.Builder> edit) {
    world.admin.editWorkflows(
        closure -> {
          CompiledWorkflowClosure.Builder edited = closure.toBuilder();
          edited.getPrimaryBuilder().getTemplateBuilder().getNodesBuilderList().stream()
              .filter(Node.Builder::hasArrayNode)
              .forEach(edit);
          return edited.build();
        });
  }

  private static Call map(Op element, int size, float ratio, Style style) {
    return Call.of("m", new Op.MapOver(Call.of("e", element), numbers(size), ratio, 0, style));
  }

  static List<Ref> numbers(int count) {
    return LongStream.range(0, count).<Ref>mapToObj(Ref.Constant::new).toList();
  }
}
