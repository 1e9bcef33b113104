package turboprop.propeller.engine;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import turboprop.propeller.sim.Call;
import turboprop.propeller.sim.Flow;
import turboprop.propeller.sim.History;
import turboprop.propeller.sim.Op;
import turboprop.propeller.sim.Op.MapOver.Style;
import turboprop.propeller.sim.Oracle;
import turboprop.propeller.sim.Ref;
import turboprop.propeller.sim.Tuning;
import turboprop.propeller.sim.World;

/** {@code -Dsim.size=N} sets the size. However large it is, no decision may be. */
class LargeGraphsTest {
  private static final int SIZE = Integer.getInteger("sim.size", 10_000);

  private final World world = World.calm();

  @Test
  void aWideMapGoesInSlices() {
    Op map = new Op.MapOver(Call.task("cell"), MapsTest.numbers(SIZE), 1, 0, Style.PYTHON);
    Call fold = Call.of("f", new Op.Fold(List.of(new Ref.Elements("m"))));
    assertRunsInSlices(Flow.of("w", Call.of("m", map), fold));
  }

  @Test
  void aWideDynamicGraphGoesInSlices() {
    Op.Task task = new Op.Task("a");
    List<Call> calls = new ArrayList<>();
    List<Ref> outputs = new ArrayList<>();
    for (int i = 0; i < SIZE; i++) {
      calls.add(Call.of("a-name-that-gets-hashed-" + i, task).on(new Ref.Constant(i)));
      outputs.add(new Ref.Output(calls.get(i).id()));
    }
    calls.add(Call.of("f", new Op.Fold(outputs)));
    assertRunsInSlices(dynamic(calls));
  }

  @Test
  void aLongChainThatNeverWaitsOverflowsNoStack() {
    List<Call> calls = new ArrayList<>(List.of(Call.of("n0", new Op.Echo())));
    for (int i = 1; i < SIZE; i++) {
      calls.add(Call.of("n" + i, new Op.Echo()).on("n" + (i - 1)));
    }
    assertRunsInSlices(dynamic(calls));
  }

  @Test
  void anAbortOfManyWaitingNodesGoesInSlices() {
    Op gate = new Op.Signal("never", Optional.empty());
    History run =
        world.launch(
            dynamic(IntStream.range(0, SIZE).mapToObj(i -> Call.of("n" + i, gate)).toList()), 1);
    world.settle();
    world.restart();
    world.admin.abort(run, "enough");
    world.finish();

    assertThat(run.phases().values()).hasSize(SIZE + 1).allMatch("ABORTED"::equals);
    assertThat(world.largestDecision()).isLessThan(5 * Tuning.DEFAULT.slice());
  }

  @Test
  void sixtyLevelsOfSubWorkflowsRun() {
    Flow flow = Flow.of("w0", Call.task("a"));
    for (int level = 1; level <= 60; level++) {
      flow = Flow.of("w" + level, Call.of("s", new Op.Sub(flow)));
    }
    assertRunsInSlices(flow);
  }

  @Test
  void subWorkflowsThatMultiplyPastTheLimitAreRefusedBeforeAnyNodeRuns() {
    World small = World.calm(Tuning.configured("maxNodes: 93"));
    History run = small.run(doubling(5), 1);

    assertThat(run.error().getMessage()).contains("93 nodes", "maxNodes");
    assertThat(run.phases()).isEmpty();
  }

  @Test
  void subWorkflowsMayMultiplyUpToTheLimitAndAnArmNotTakenCostsNothing() {
    Call large = Call.of("large", new Op.Sub(doubling(5)));
    Op branch = new Op.Branch(10, Call.task("small"), Optional.of(large));
    Flow choice = Flow.of("w", Call.of("b", branch));

    assertThat(World.calm(Tuning.configured("maxNodes: 94")).run(doubling(5), 1).phases())
        .hasSize(94);
    assertThat(World.calm(Tuning.configured("maxNodes: 1")).run(choice, 1).output())
        .isEqualTo(new Op.Task("small").apply(1));
  }

  private void assertRunsInSlices(Flow flow) {
    assertThat(world.run(flow, 1).output()).isEqualTo(Oracle.evaluate(flow, 1).value());
    assertThat(world.largestDecision()).isLessThan(5 * Tuning.DEFAULT.slice());
  }

  /** Has 3 * 2^levels - 2 nodes in all. */
  private static Flow doubling(int levels) {
    if (levels == 0) {
      return Flow.of("level0", Call.task("a"));
    }
    Op inner = new Op.Sub(doubling(levels - 1));
    return Flow.of("level" + levels, Call.of("l", inner), Call.of("r", inner));
  }

  private static Flow dynamic(List<Call> calls) {
    return Flow.of(
        "w", Call.of("d", new Op.Dynamic(new Op.Task("body"), x -> Flow.of("g", calls))));
  }
}
