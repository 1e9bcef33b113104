package turboprop.propeller.engine;

import static org.assertj.core.api.Assertions.assertThat;

import flyteidl.core.WorkflowExecution;
import java.util.EnumSet;
import java.util.List;
import java.util.Random;
import java.util.Set;
import java.util.SplittableRandom;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.LongConsumer;
import org.junit.jupiter.api.Test;
import turboprop.propeller.sim.Flow;
import turboprop.propeller.sim.History;
import turboprop.propeller.sim.Oracle;
import turboprop.propeller.sim.RandomFlows;
import turboprop.propeller.sim.Tuning;
import turboprop.propeller.sim.World;
import turboprop.v1.AttemptReport;
import turboprop.v1.ExecutionEvent;
import turboprop.v1.NodeChanged;
import turboprop.v1.RunSettings;
import turboprop.v1.Transition;

/** Random flows in a chaotic world. {@code -Dsim.seeds=N} runs more, {@code -Dsim.seed=N} one. */
class SimulationTest {
  @Test
  void everyExecutionEndsAsTheOracleSays() {
    forEachSeed(SimulationTest::simulate);
  }

  @Test
  void whatHappenedBeforeADeadlineCountsHoweverLateItIsRead() {
    forEachSeed(
        seed -> {
          Random random = new Random(new SplittableRandom(seed).nextLong());
          Flow flow = new RandomFlows(random).punctualFlow(random.nextInt(4));
          long x = random.nextInt(1000);
          World world =
              World.chaotic(Tuning.paced(512, List.of(1, 3, 1024).get(random.nextInt(3))), random);
          world.holdUp(input -> isResult(input) && random.nextBoolean());

          // The second time, the cache has hits.
          for (int time = 0; time < 2; time++) {
            assertOutcome(world.run(flow, x), Oracle.evaluate(flow, x));
          }
        });
  }

  @Test
  void everyExecutionEndsWhateverKafkaLoses() {
    forEachSeed(
        seed -> {
          Random random = new Random(new SplittableRandom(seed).nextLong());
          Flow flow = new RandomFlows(random).flow(1 + random.nextInt(2));
          long x = random.nextInt(1000);
          int slice = List.of(1, 3, 1024).get(random.nextInt(3));
          World world = World.chaotic(Tuning.paced(1 + random.nextInt(6), slice), random);
          int oneIn = 1 << random.nextInt(7);
          AtomicInteger left = new AtomicInteger(1 + random.nextInt(20));
          world.lose(record -> random.nextInt(oneIn) == 0 && left.getAndDecrement() > 0);

          History run = world.launch(flow, x);
          boolean aborted = random.nextInt(4) == 0;
          if (aborted) {
            long delay = random.nextInt(1 << random.nextInt(17));
            world.at(world.now().plusMillis(delay), () -> world.admin.abort(run, "enough"));
          }
          world.finish();

          boolean ranItsCourse = !aborted || run.phase() != WorkflowExecution.Phase.ABORTED;
          if (ranItsCourse && !world.gateway.hasSpentRetriesOnLosses()) {
            assertOutcome(run, Oracle.evaluate(flow, x));
          }
        });
  }

  /** News that some work has ended, as opposed to news after which more work begins. */
  private static boolean isResult(EngineEvent input) {
    if (input instanceof EngineEvent.FromGateway from) {
      AttemptReport report = from.status().getReport();
      return report.hasOutputs() || (report.hasError() && !report.getRecoverable());
    }
    ExecutionEvent event = ((EngineEvent.FromAdmin) input).event();
    return event.hasSignalSet()
        || event.hasChildEnded()
        || event.hasCacheWritten()
        || event.getCacheAnswered().hasHit();
  }

  private static void forEachSeed(LongConsumer simulation) {
    Long only = Long.getLong("sim.seed");
    long first = only == null ? 0 : only;
    long count = only == null ? Long.getLong("sim.seeds", 5000) : 1;
    for (long seed = first; seed < first + count; seed++) {
      try {
        simulation.accept(seed);
      } catch (RuntimeException | AssertionError e) {
        throw new AssertionError("Replay with -Dsim.seed=" + seed, e);
      }
    }
  }

  @Test
  void aSeedAlwaysTellsTheSameStory() {
    for (long seed = 0; seed < 20; seed++) {
      assertThat(simulate(seed).transitions).isEqualTo(simulate(seed).transitions);
    }
  }

  @Test
  void theSeedsReachEveryKindOfNodeAndEveryEnd() {
    Set<NodeChanged.Kind> nested = EnumSet.noneOf(NodeChanged.Kind.class);
    Set<WorkflowExecution.Phase> ends = EnumSet.noneOf(WorkflowExecution.Phase.class);
    for (long seed = 0; seed < 100; seed++) {
      History run = simulate(seed);
      ends.add(run.phase());
      run.transitions.stream()
          .map(Transition::getNodeChanged)
          .filter(node -> !node.getParentNodeId().isEmpty())
          .forEach(node -> nested.add(node.getKind()));
    }
    assertThat(nested).isEqualTo(EnumSet.range(NodeChanged.Kind.START, NodeChanged.Kind.MAP));
    assertThat(ends)
        .containsExactlyInAnyOrder(
            WorkflowExecution.Phase.SUCCEEDED,
            WorkflowExecution.Phase.FAILED,
            WorkflowExecution.Phase.ABORTED);
  }

  private static History simulate(long seed) {
    // Random's first values are much alike for seeds that are.
    Random random = new Random(new SplittableRandom(seed).nextLong());
    Flow flow = new RandomFlows(random).flow(1 + random.nextInt(3));
    long x = random.nextInt(1000);
    Oracle.Verdict expected = Oracle.evaluate(flow, x);

    int slice = List.of(1, 3, 200, 1024).get(random.nextInt(4));
    World world = World.chaotic(Tuning.paced(1 + random.nextInt(6), slice), random);
    if (random.nextInt(12) == 0) {
      world.faultOn(input -> random.nextInt(30) == 0);
    }
    RunSettings.Builder settings =
        RunSettings.newBuilder()
            .setMaxParallelism(random.nextInt(4))
            .setOverwriteCache(random.nextInt(10) == 0);
    History run = world.admin.launch(flow, x, settings.build());
    boolean aborted = random.nextInt(4) == 0;
    if (aborted) {
      long delay = random.nextInt(1 << random.nextInt(13));
      world.at(world.now().plusMillis(delay), () -> world.admin.abort(run, "enough"));
    }
    world.finish();

    if (world.hasFaulted()) {
      // A fault in a child can leave a gap in a map, so only the invariants hold.
      return run;
    }
    if (!aborted || run.phase() != WorkflowExecution.Phase.ABORTED) {
      assertOutcome(run, expected);
    }
    if (run.phase() != WorkflowExecution.Phase.SUCCEEDED) {
      world.faultOn(input -> false);
      History recovered = world.admin.recover(run);
      world.finish();
      // A recovered dynamic task skips its body, which may then flake on a retry instead.
      assertOutcome(recovered, expected.orFailingWith("flaked"));
    }
    return run;
  }

  private static void assertOutcome(History run, Oracle.Verdict expected) {
    if (expected.values().isPresent()) {
      assertThat(run.output()).isEqualTo(expected.value());
    } else {
      assertThat(run.error().getMessage()).containsAnyOf(expected.causes().toArray(String[]::new));
    }
  }
}
