package turboprop.propeller.engine.handler;

import flyteidl.core.IfElseBlock;
import flyteidl.core.NodeExecution;
import java.util.List;
import java.util.Optional;
import turboprop.propeller.engine.plan.PlanStep;
import turboprop.propeller.engine.run.EngineContext;
import turboprop.propeller.engine.run.EngineStore;
import turboprop.propeller.engine.run.Execution;
import turboprop.propeller.engine.run.GraphTracker;
import turboprop.propeller.engine.run.NodeHandler;
import turboprop.propeller.engine.run.NodeRun;
import turboprop.propeller.engine.run.RunFailures;
import turboprop.propeller.engine.run.RunLifecycle;
import turboprop.propeller.engine.run.RunTracker;
import turboprop.propeller.engine.run.WorkQueue;
import turboprop.state.v1.RunState;
import turboprop.v1.Data;
import turboprop.v1.NodeChanged;
import turboprop.workflow.binding.Bindings;
import turboprop.workflow.binding.Conditions;

/** Chooses an arm, waits for the nodes that this arm alone needs, and ends as the arm does. */
final class BranchHandler extends NodeHandler {
  /** How far the chosen arm has got. */
  private static final class ArmTracker implements RunTracker {
    private final List<PlanStep> arms;
    private int dependenciesMet;
    private boolean begun;
    private Optional<RunState> ended = Optional.empty();

    ArmTracker(PlanStep branch) {
      arms = branch.inner();
    }

    @Override
    public PlanStep stepAt(int position) {
      return arms.get(position);
    }

    @Override
    public void begun(int position) {
      begun = true;
    }

    @Override
    public void ended(RunState arm, WorkQueue queue) {
      ended = Optional.of(arm);
    }

    @Override
    public boolean isComplete() {
      return ended.filter(arm -> arm.getPhase() != NodeExecution.Phase.ABORTED).isPresent();
    }
  }

  BranchHandler() {
    super(NodeChanged.Kind.BRANCH, SlotUse.NONE);
  }

  @Override
  public void advance(NodeRun run, EngineContext ctx) {
    if (!(run.tracker instanceof ArmTracker tracker)) {
      choose(run, ctx);
    } else if (tracker.ended.isPresent()) {
      conclude(run, tracker.ended.get(), ctx);
    } else if (!tracker.begun) {
      startArm(run, tracker, ctx);
    }
  }

  @Override
  public void restore(NodeRun run, Execution execution, EngineStore store) {
    if (run.attempt().hasChosenArm()) {
      run.tracker = new ArmTracker(run.step);
    }
  }

  private static void choose(NodeRun run, EngineContext ctx) {
    IfElseBlock block = run.step.node().getBranchNode().getIfElse();
    Data operands = run.state.getInputs();
    ctx.compute(
        run,
        store -> Conditions.choose(block, store.open(operands)).orElseThrow(() -> noMatch(block)),
        (arm, next) -> {
          run.attempt().setChosenArm(arm);
          run.tracker = new ArmTracker(run.step);
          next.saveAndSchedule(run);
        });
  }

  private static void startArm(NodeRun run, ArmTracker tracker, EngineContext ctx) {
    int arm = run.attempt().getChosenArm();
    List<Integer> dependencies = tracker.stepAt(arm).dependencies();
    GraphTracker nodes = run.enclosingGraph();
    for (; tracker.dependenciesMet < dependencies.size(); tracker.dependenciesMet++) {
      int dependency = dependencies.get(tracker.dependenciesMet);
      if (!nodes.hasSucceeded(dependency)) {
        if (nodes.hasEnded(dependency) || nodes.isOver()) {
          RunLifecycle.end(run, NodeExecution.Phase.SKIPPED, ctx);
        } else {
          nodes.watch(dependency, run);
        }
        return;
      }
    }
    RunLifecycle.spawn(run, arm, ctx);
  }

  private static void conclude(NodeRun run, RunState arm, EngineContext ctx) {
    if (arm.hasFailure()) {
      RunLifecycle.fail(run, arm.getFailure(), ctx);
    } else if (!arm.hasOutputs()) {
      RunLifecycle.end(run, NodeExecution.Phase.SKIPPED, ctx);
    } else {
      var aliases = run.step.inner().get(arm.getPosition()).node().getOutputAliasesList();
      Data outputs = arm.getOutputs();
      ctx.succeedWith(
          run,
          store ->
              aliases.isEmpty()
                  ? outputs
                  : store.toData(Bindings.aliased(store.open(outputs), aliases)));
    }
  }

  private static RuntimeException noMatch(IfElseBlock block) {
    String message = block.hasError() ? block.getError().getMessage() : "No condition is true";
    return RunFailures.userError("UserProvidedError", message);
  }
}
