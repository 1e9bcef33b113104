package turboprop.propeller.engine.handler;

import flyteidl.core.LiteralMap;
import flyteidl.core.NodeExecution;
import flyteidl.core.VariableMap;
import java.util.List;
import turboprop.propeller.engine.plan.WorkflowPlan;
import turboprop.propeller.engine.run.BindingSources;
import turboprop.propeller.engine.run.EngineContext;
import turboprop.propeller.engine.run.EngineStore;
import turboprop.propeller.engine.run.Execution;
import turboprop.propeller.engine.run.GraphRuns;
import turboprop.propeller.engine.run.NodeHandler;
import turboprop.propeller.engine.run.NodeHandler.AdminView;
import turboprop.propeller.engine.run.NodeRun;
import turboprop.propeller.engine.run.RunFailures;
import turboprop.propeller.engine.run.RunReports;
import turboprop.state.v1.RunWork;
import turboprop.v1.BlobRef;
import turboprop.v1.LaunchPlansRequested;
import turboprop.v1.LaunchPlansResolved;
import turboprop.v1.NodeChanged;
import turboprop.v1.Transition;
import turboprop.workflow.binding.BindingException;
import turboprop.workflow.types.ValueChecks;

/** Runs the graph that a dynamic task has built, as the rest of that task's attempt. */
public final class DynamicHandler extends NodeHandler {
  DynamicHandler() {
    super(NodeChanged.Kind.DYNAMIC, SlotUse.NONE);
  }

  static void takeOver(NodeRun run, BlobRef futures, EngineContext ctx) {
    run.state.setWork(RunWork.DYNAMIC);
    run.attempt().setFutures(futures);
    ctx.saveAndSchedule(run);
  }

  public static void onResolved(LaunchPlansResolved answer, EngineContext ctx) {
    NodeRun run = ctx.execution().at(answer.getRequester()).orElse(null);
    if (run != null && run.attempt().getAwaitingLaunchPlans()) {
      run.attempt().setAwaitingLaunchPlans(false).setLaunchPlans(answer.getInterfaces());
      ctx.saveAndSchedule(run);
    }
  }

  @Override
  public void advance(NodeRun run, EngineContext ctx) {
    if (run.attempt().getGraphOpen()) {
      VariableMap declared = run.step.outputs();
      GraphRuns.advance(run, (sources, store) -> checkedOutputs(sources, declared, store), ctx);
    } else if (!run.attempt().getAwaitingLaunchPlans()) {
      DynamicBuild build = DynamicBuild.of(run, ctx.execution());
      ctx.computeAside(run, build::perform, (outcome, next) -> onBuilt(run, outcome, next));
    }
  }

  /** Clients cannot read a dynamic node that has no graph to show. */
  @Override
  public NodeChanged.Kind kind(NodeRun run) {
    return run.attempt().getGraphOpen() ? super.kind(run) : NodeChanged.Kind.TASK;
  }

  @Override
  public void restore(NodeRun run, Execution execution, EngineStore store) {
    if (run.attempt().getGraphOpen()) {
      WorkflowPlan plan = DynamicBuild.of(run, execution).reload(store);
      GraphRuns.attach(run, plan, plan.primary(), execution);
    }
  }

  @Override
  public boolean isAnswerLost(NodeRun run, AdminView admin, EngineContext ctx) {
    return run.attempt().getAwaitingLaunchPlans() && !admin.open().contains(run.attemptId());
  }

  /** Only the graph says which launch plans it needs, so it is read again. */
  @Override
  public void askAgain(NodeRun run, EngineContext ctx) {
    if (run.attempt().getAwaitingLaunchPlans()) {
      run.attempt().setAwaitingLaunchPlans(false);
      ctx.saveAndSchedule(run);
    }
  }

  private static void onBuilt(NodeRun run, DynamicBuild.Outcome outcome, EngineContext ctx) {
    if (outcome instanceof DynamicBuild.NeedsLaunchPlans needed) {
      run.attempt().setAwaitingLaunchPlans(true);
      ctx.save(run);
      var request = LaunchPlansRequested.newBuilder().setRequester(run.attemptId());
      request.addAllLaunchPlans(needed.ids());
      ctx.report(Transition.newBuilder().setLaunchPlansRequested(request));
    } else if (outcome instanceof DynamicBuild.Compiled built
        && GraphRuns.open(run, built.plan(), built.plan().primary(), ctx)) {
      built.copy().ifPresent(run.attempt()::setDynamicWorkflow);
      RunReports.phase(run, NodeExecution.Phase.DYNAMIC_RUNNING, ctx);
      RunReports.startNode(run, ctx);
    }
  }

  private static LiteralMap checkedOutputs(
      BindingSources sources, VariableMap declared, EngineStore store) {
    LiteralMap outputs;
    try {
      outputs = sources.resolve(store);
    } catch (BindingException e) {
      throw DynamicBuild.outputsNotFound(String.valueOf(e.getMessage()));
    }
    List<String> problems = ValueChecks.checkOutputs(outputs, declared);
    if (!problems.isEmpty()) {
      String message = "The dynamic workflow's outputs do not fit its task: ";
      throw RunFailures.userError(
          "DynamicWorkflowOutputsMismatch", message + String.join("; ", problems));
    }
    return outputs;
  }
}
