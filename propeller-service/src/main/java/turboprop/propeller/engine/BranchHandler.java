package turboprop.propeller.engine;

import flyteidl.core.IfElseBlock;
import flyteidl.core.NodeExecution;
import java.util.List;
import java.util.Optional;
import turboprop.propeller.engine.Failures.Refusal;
import turboprop.propeller.engine.plan.Step;
import turboprop.state.v1.RunRecord;
import turboprop.v1.Data;
import turboprop.workflow.binding.Bindings;
import turboprop.workflow.binding.Conditions;

/** Chooses an arm, waits for the nodes that this arm alone needs, and ends as the arm does. */
enum BranchHandler implements Handler {
  INSTANCE;

  /** How far the chosen arm has got. */
  static final class Choice implements Ledger {
    private final List<Step> arms;
    private int dependenciesMet;
    private boolean begun;
    private Optional<RunRecord> ended = Optional.empty();

    Choice(Step branch) {
      arms = branch.inner();
    }

    @Override
    public Step stepAt(int position) {
      return arms.get(position);
    }

    @Override
    public void begun(int position) {
      begun = true;
    }

    @Override
    public void ended(RunRecord arm, Agenda agenda) {
      ended = Optional.of(arm);
    }

    @Override
    public boolean hasRunItsCourse() {
      return ended.filter(arm -> arm.getPhase() != NodeExecution.Phase.ABORTED).isPresent();
    }
  }

  @Override
  public void advance(Run run, Turn turn) {
    if (!(run.ledger instanceof Choice choice)) {
      choose(run, turn);
    } else if (choice.ended.isPresent()) {
      conclude(run, choice.ended.get(), turn);
    } else if (!choice.begun) {
      startArm(run, choice, turn);
    }
  }

  private static void choose(Run run, Turn turn) {
    IfElseBlock block = run.step.node().getBranchNode().getIfElse();
    Data operands = run.record.getInputs();
    turn.compute(
        run,
        store -> Conditions.choose(block, store.open(operands)).orElseThrow(() -> noMatch(block)),
        (arm, next) -> {
          run.attempt().setChosenArm(arm);
          run.ledger = new Choice(run.step);
          next.save(run);
          next.schedule(run);
        });
  }

  private static void startArm(Run run, Choice choice, Turn turn) {
    int arm = run.attempt().getChosenArm();
    List<Integer> dependencies = choice.stepAt(arm).dependencies();
    Scope scope = run.scope();
    for (; choice.dependenciesMet < dependencies.size(); choice.dependenciesMet++) {
      int dependency = dependencies.get(choice.dependenciesMet);
      if (!scope.hasSucceeded(dependency)) {
        if (scope.hasEnded(dependency) || scope.isOver()) {
          Lifecycle.end(run, NodeExecution.Phase.SKIPPED, turn);
        } else {
          scope.watch(dependency, run);
        }
        return;
      }
    }
    Lifecycle.spawn(run, arm, turn);
  }

  private static void conclude(Run run, RunRecord arm, Turn turn) {
    if (arm.hasFailure()) {
      Lifecycle.fail(run, arm.getFailure(), turn);
    } else if (!arm.hasOutputs()) {
      Lifecycle.end(run, NodeExecution.Phase.SKIPPED, turn);
    } else {
      var aliases = run.step.inner().get(arm.getPosition()).node().getOutputAliasesList();
      Data outputs = arm.getOutputs();
      turn.compute(
          run,
          store ->
              aliases.isEmpty()
                  ? outputs
                  : store.carry(Bindings.aliased(store.open(outputs), aliases)),
          (values, next) -> Lifecycle.succeed(run, values, next));
    }
  }

  private static Refusal noMatch(IfElseBlock block) {
    String message = block.hasError() ? block.getError().getMessage() : "No condition is true";
    return new Refusal(Failures.user("UserProvidedError", message));
  }
}
