package turboprop.propeller.engine;

import static org.assertj.core.api.Assertions.assertThat;

import flyteidl.core.CompiledWorkflowClosure;
import flyteidl.core.ExecutionError.ErrorKind;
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
import turboprop.propeller.sim.World;
import turboprop.v1.AttemptReport;

/** No work runs twice at once, or on, across the border between two executions. */
class ChildrenTest {
  private static final Duration MINUTE = Duration.ofMinutes(1);
  private static final Flow JOB = Flow.of("job", Call.task("job"));

  private final World world = World.calm();

  @Test
  void doubtAfterASiblingFailedPassesUpThroughChildrenAndDynamicTasks() {
    world.gateway.hold("job", "b");
    Flow inner = Flow.of("inner", Call.task("job"), Call.task("b"));
    Flow graph = Flow.of("graph", Call.of("c", new Op.Child(inner)).retries(2));
    Flow outer =
        Flow.of("outer", Call.of("d", new Op.Dynamic(new Op.Task("d"), x -> graph)).retries(2));
    History run = world.launch(Flow.of("w", Call.of("c", new Op.Child(outer)).retries(2)), 1);
    world.settle();
    world
        .gateway
        .attemptAt("b")
        .end(Gateway.failure(ErrorKind.USER, "flaked").setRecoverable(true));
    world.settle();
    world.gateway.attemptAt("job").end(unconfirmed());
    world.settle();

    assertThat(world.gateway.launched()).containsExactly("d", "job", "b");
    assertThat(run.error().getMessage()).contains("flaked");
    assertThat(run.isInDoubt()).isTrue();
  }

  @Test
  void aChildThatTimedOutInDoubtIsNotRetried() {
    world.gateway.hold("job");
    History run =
        world.launch(Flow.of("w", Call.of("c", new Op.Child(JOB)).retries(2).timeout(MINUTE)), 1);
    world.pass(MINUTE);
    world.gateway.attemptAt("job").end(unconfirmed());
    world.settle();

    assertThat(world.gateway.launched()).containsExactly("job");
    assertThat(run.error().getCode()).isEqualTo("TimeoutExpired");
  }

  @Test
  void anAbortedEagerTaskEndsOnlyAfterItsChildren() {
    History run = eager(Call.task("eager"));
    History child = launchJob(run);
    world.admin.abort(run, "enough");
    world.settle();
    world.gateway.attemptAt("eager").end(aborted());
    world.pass(MINUTE);
    world.restart();
    assertThat(run.hasEnded()).isFalse();
    assertThat(world.gateway.attemptAt("job").wasToldToStop()).isTrue();

    world.gateway.attemptAt("job").end(unconfirmed());
    world.finish();

    assertThat(child.phase()).isEqualTo(WorkflowExecution.Phase.ABORTED);
    assertThat(run.phase()).isEqualTo(WorkflowExecution.Phase.ABORTED);
    assertThat(run.isInDoubt()).isTrue();
  }

  @Test
  void eagerChildrenOutliveEveryAttemptButTheLast() {
    Op sub = new Op.Sub(Flow.of("sub", Call.task("eager").retries(1)));
    History run = eager(Call.of("s", sub).retries(1));
    launchJob(run);
    for (String node : List.of("s-0-eager", "s-0-eager", "s-1-eager", "s-1-eager")) {
      assertThat(world.gateway.attemptAt("job").wasToldToStop()).isFalse();
      world.gateway.attemptAt(node).end(Gateway.failure(ErrorKind.USER, "no").setRecoverable(true));
      world.settle();
      world.restart();
    }

    assertThat(world.gateway.attemptAt("job").wasToldToStop()).isTrue();
  }

  @Test
  void oneEagerTaskDoesNotStopTheChildrenOfAnother() {
    History run = eager(Call.task("eager"), Call.of("twin", new Op.Task("eager")));
    launchJob(run);
    world.gateway.attemptAt("eager").work();
    world.settle();
    assertThat(world.gateway.attemptAt("job").wasToldToStop()).isFalse();

    world.gateway.attemptAt("twin").work();
    world.settle();
    world.gateway.attemptAt("job").end(aborted());
    world.finish();

    assertThat(run.phase()).isEqualTo(WorkflowExecution.Phase.SUCCEEDED);
  }

  private History eager(Call... calls) {
    world.gateway.hold("eager", "job");
    world.admin.editWorkflows(
        closure -> {
          CompiledWorkflowClosure.Builder edited = closure.toBuilder();
          edited.getTasksBuilderList().stream()
              .map(task -> task.getTemplateBuilder())
              .forEach(
                  task ->
                      task.getMetadataBuilder().setIsEager(task.getId().getName().equals("eager")));
          return edited.build();
        });
    History run = world.launch(Flow.of("w", calls), 1);
    world.settle();
    return run;
  }

  private History launchJob(History parent) {
    History child = world.admin.launchEagerly(parent, JOB);
    world.settle();
    return child;
  }

  private static AttemptReport.Builder aborted() {
    return AttemptReport.newBuilder().setPhase(TaskExecution.Phase.ABORTED);
  }

  private static AttemptReport.Builder unconfirmed() {
    return aborted().setStopUnconfirmed(true);
  }
}
