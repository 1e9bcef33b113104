package turboprop.propeller.engine;

import static org.assertj.core.api.Assertions.assertThat;

import flyteidl.core.WorkflowExecution;
import java.time.Duration;
import java.util.Optional;
import org.junit.jupiter.api.Test;
import turboprop.propeller.sim.Call;
import turboprop.propeller.sim.Flow;
import turboprop.propeller.sim.History;
import turboprop.propeller.sim.Op;
import turboprop.propeller.sim.World;
import turboprop.v1.AttemptReport;
import turboprop.workflow.Times;
import turboprop.workflow.types.Literals;

class DeadlinesTest {
  private static final Duration MINUTE = Duration.ofMinutes(1);
  private static final Call GATE = Call.of("g", new Op.Signal("go", Optional.empty()));

  private final World world = World.calm();

  @Test
  void aSignalSetInTimeCountsAlthoughItIsReadLate() {
    world.holdUp(DeadlinesTest::isSignal);
    History run = world.launch(Flow.of("w", GATE.timeout(MINUTE)), 1);
    world.pass(Duration.ofSeconds(5));
    world.admin.signal(run, "go", Literals.of(7));
    world.pass(MINUTE);
    world.restart();
    world.finish();

    assertThat(run.output()).isEqualTo(7);
    assertThat(lifeOf(run, "g")).isEqualTo(Duration.ofSeconds(5));
  }

  @Test
  void aSignalSetTooLateDoesNotCountAlthoughItIsReadFirst() {
    world.holdUp(
        input -> input instanceof EngineEvent.FromAdmin from && from.event().hasSignalUnset());
    History run = world.launch(Flow.of("w", GATE.timeout(MINUTE)), 1);
    world.pass(MINUTE.plusSeconds(1));
    world.admin.signal(run, "go", Literals.of(7));
    world.finish();

    assertThat(run.error().getCode()).endsWith("TimeoutExpired");
  }

  @Test
  void anAbortDoesNotWaitForTheAnswerAboutASignal() {
    world.holdUp(
        input -> input instanceof EngineEvent.FromAdmin from && from.event().hasSignalUnset());
    Op child = new Op.Child(Flow.of("child", GATE));
    History run = world.launch(Flow.of("w", Call.of("c", child).timeout(MINUTE)), 1);
    world.pass(MINUTE.multipliedBy(2));
    assertThat(run.hasEnded()).isFalse();

    world.admin.abort(run, "enough");
    world.settle();

    assertThat(run.phase()).isEqualTo(WorkflowExecution.Phase.ABORTED);
  }

  @Test
  void aGraphWithWorkLeftTimesOutAndStartsNoMore() {
    world.holdUp(input -> input instanceof EngineEvent.FromGateway);
    Op sub = new Op.Sub(Flow.of("sub", Call.task("a"), Call.task("b").on("a")));
    History run = world.run(Flow.of("w", Call.of("s", sub).timeout(MINUTE)), 1);

    assertThat(run.error().getCode()).endsWith("TimeoutExpired");
    assertThat(world.gateway.launched()).containsExactly("a");
  }

  @Test
  void timesAreThoseOfTheWorkHoweverLateTheyAreRead() {
    world.gateway.hold("a");
    world.holdUp(input -> input instanceof EngineEvent.FromGateway);
    History run =
        world.launch(Flow.of("w", Call.of("s", new Op.Sub(Flow.of("sub", Call.task("a"))))), 1);
    world.settle();
    world.gateway.attemptAt("s-0-a").start();
    world.pass(Duration.ofSeconds(15));
    world.gateway.attemptAt("s-0-a").work();
    world.finish();

    AttemptReport report = run.attempts("s-0-a").get(0).getAttemptChanged().getReport();
    assertThat(
            Duration.between(
                Times.instant(report.getStartedAt()), Times.instant(report.getEndedAt())))
        .hasSeconds(15);
    assertThat(run.attempts("s-0-a").get(0).getOccurredAt()).isEqualTo(report.getEndedAt());
    assertThat(lifeOf(run, "s-0-a")).hasSeconds(15);
    assertThat(lifeOf(run, "s")).hasSeconds(15);
  }

  private static boolean isSignal(EngineEvent input) {
    return input instanceof EngineEvent.FromAdmin from && from.event().hasSignalSet();
  }

  private static Duration lifeOf(History run, String node) {
    var times =
        run.transitions.stream()
            .filter(each -> each.getNodeChanged().getNodeId().equals(node))
            .map(each -> Times.instant(each.getOccurredAt()))
            .toList();
    return Duration.between(times.get(0), times.get(times.size() - 1));
  }
}
