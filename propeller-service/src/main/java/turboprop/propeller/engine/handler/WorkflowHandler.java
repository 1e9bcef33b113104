package turboprop.propeller.engine.handler;

import flyteidl.core.NodeExecution;
import turboprop.propeller.engine.plan.WorkflowPlan;
import turboprop.propeller.engine.run.BindingSources;
import turboprop.propeller.engine.run.EngineContext;
import turboprop.propeller.engine.run.EngineStore;
import turboprop.propeller.engine.run.Execution;
import turboprop.propeller.engine.run.GraphRuns;
import turboprop.propeller.engine.run.NodeHandler;
import turboprop.propeller.engine.run.NodeRun;
import turboprop.propeller.engine.run.Recovery;
import turboprop.propeller.engine.run.RunReports;
import turboprop.state.v1.RunStage;
import turboprop.v1.ExecutionAccepted;
import turboprop.v1.NodeChanged;

/** Runs the execution's workflow, or a sub-workflow. */
public final class WorkflowHandler extends NodeHandler {
  private record Loaded(WorkflowPlan plan, Recovery recovery) {}

  WorkflowHandler() {
    super(NodeChanged.Kind.SUB_WORKFLOW, SlotUse.NONE);
  }

  /** The execution's own workflow has its inputs, but must load its graph. */
  @Override
  public void resolveInputs(NodeRun run, EngineContext ctx) {
    if (!run.isRoot()) {
      super.resolveInputs(run, ctx);
      return;
    }
    ExecutionAccepted accepted = ctx.execution().accepted;
    ctx.computeAside(
        run,
        store -> new Loaded(store.plan(accepted.getWorkflow()), Recovery.load(accepted, store)),
        (loaded, next) -> startRoot(run, loaded.plan(), loaded.recovery(), next));
  }

  public static void startRoot(
      NodeRun root, WorkflowPlan plan, Recovery recovery, EngineContext ctx) {
    ctx.execution().recovery = recovery;
    root.prior = recovery.root();
    root.state.setStage(RunStage.WORKING).setInputs(ctx.execution().accepted.getInputs());
    RunReports.phase(root, NodeExecution.Phase.RUNNING, ctx);
    if (GraphRuns.open(root, plan, plan.primary(), ctx)) {
      RunReports.startNode(root, ctx);
    }
  }

  @Override
  public void start(NodeRun run, EngineContext ctx) {
    WorkflowPlan plan = run.enclosingGraph().plan;
    if (GraphRuns.open(run, plan, plan.subWorkflow(run.step.callee().getId()), ctx)) {
      RunReports.startNode(run, ctx);
    }
  }

  @Override
  public void advance(NodeRun run, EngineContext ctx) {
    GraphRuns.advance(run, BindingSources::resolve, ctx);
  }

  @Override
  public void restore(NodeRun run, Execution execution, EngineStore store) {
    if (!run.attempt().getGraphOpen()) {
      return;
    }
    if (run.isRoot()) {
      execution.recovery = Recovery.load(execution.accepted, store);
      run.prior = execution.recovery.root();
      WorkflowPlan plan = store.plan(execution.accepted.getWorkflow());
      GraphRuns.attach(run, plan, plan.primary(), execution);
    } else {
      WorkflowPlan plan = run.enclosingGraph().plan;
      GraphRuns.attach(run, plan, plan.subWorkflow(run.step.callee().getId()), execution);
    }
  }
}
