package turboprop.propeller.engine.handler;

import flyteidl.core.Binding;
import flyteidl.core.CompiledWorkflowClosure;
import flyteidl.core.DynamicJobSpec;
import flyteidl.core.Identifier;
import flyteidl.core.ResourceType;
import flyteidl.core.TaskTemplate;
import java.util.List;
import java.util.Optional;
import java.util.TreeMap;
import turboprop.propeller.engine.plan.WorkflowPlan;
import turboprop.propeller.engine.run.EngineStore;
import turboprop.propeller.engine.run.EngineStore.Activity;
import turboprop.propeller.engine.run.Execution;
import turboprop.propeller.engine.run.LauncherAccess;
import turboprop.propeller.engine.run.NodeRun;
import turboprop.propeller.engine.run.RunFailures;
import turboprop.propeller.engine.run.RunFailures.JobFailure;
import turboprop.state.v1.RunAttempt;
import turboprop.v1.BlobRef;
import turboprop.v1.ExecutionRef;
import turboprop.v1.LaunchPlanInterfaces;
import turboprop.workflow.ValidationException;
import turboprop.workflow.compiler.CalleeIds;
import turboprop.workflow.compiler.GraphLimits;
import turboprop.workflow.compiler.WorkflowCompiler;
import turboprop.workflow.types.Types;

/**
 * Compiles a dynamic task's graph, away from the partition's thread. The result depends on these
 * values alone, so the stored copy only saves time, and losing it fails nothing.
 */
record DynamicBuild(
    Identifier id,
    TaskTemplate task,
    RunAttempt attempt,
    GraphLimits limits,
    LauncherAccess access) {
  private static final String BUILD_FAILED = "DynamicWorkflowBuildFailed";

  /** A task can leave a file of any size, and it is read whole. */
  private static final long MAX_SPEC_BYTES = 256L << 20;

  sealed interface Outcome {}

  record Compiled(WorkflowPlan plan, Optional<BlobRef> copy) implements Outcome {}

  record NeedsLaunchPlans(List<Identifier> ids) implements Outcome {}

  static DynamicBuild of(NodeRun run, Execution execution) {
    ExecutionRef ref = execution.ref();
    Identifier.Builder id =
        Identifier.newBuilder()
            .setResourceType(ResourceType.WORKFLOW)
            .setProject(ref.getId().getProject())
            .setDomain(ref.getId().getDomain())
            .setName("dynamic_" + run.lineage())
            .setVersion(ref.getUid() + "-" + run.state.getAttemptNumber());
    return new DynamicBuild(
        id.build(),
        run.step.callee(),
        run.attempt().build(),
        execution.rules.compiler(),
        new LauncherAccess(execution.accepted));
  }

  static RuntimeException outputsNotFound(String detail) {
    String message = "The dynamic workflow lacks outputs that its task declares: " + detail;
    return RunFailures.userError("DynamicWorkflowOutputsNotFound", message);
  }

  Outcome perform(EngineStore store) {
    DynamicJobSpec spec = readSpec(store);
    List<Identifier> launchPlans = CalleeIds.of(spec).launchPlans();
    launchPlans.forEach(this::requireViewable);
    if (!launchPlans.isEmpty() && !attempt.hasLaunchPlans()) {
      return new NeedsLaunchPlans(launchPlans);
    }
    CompiledWorkflowClosure closure = compile(spec, store);
    return new Compiled(new WorkflowPlan(closure), keepCopy(closure, store));
  }

  /** Loads the graph again after a restart, from its stored copy or by compiling it. */
  WorkflowPlan reload(EngineStore store) {
    if (attempt.hasDynamicWorkflow()) {
      try {
        return store.timed(
            Activity.DYNAMIC_WORKFLOW_CACHE_HIT, () -> store.plan(attempt.getDynamicWorkflow()));
      } catch (EngineStore.Unavailable | EngineStore.Missing | EngineStore.Corrupt e) {
        store.copyFailed(e);
      }
    }
    return new WorkflowPlan(compile(readSpec(store), store));
  }

  /** Checked before the look-up, so that a refusal does not reveal whether the plan exists. */
  private void requireViewable(Identifier plan) {
    if (!access.mayView(plan.getProject())) {
      String message =
          "The dynamic workflow cannot use launch plan '%.255s': that needs the role viewer in project '%.255s', which the execution's launcher did not have";
      throw RunFailures.userError(
          BUILD_FAILED, message.formatted(plan.getName(), plan.getProject()));
    }
  }

  private DynamicJobSpec readSpec(EngineStore store) {
    long size = attempt.getFutures().getSize();
    if (size > MAX_SPEC_BYTES) {
      String message = "Cannot read a dynamic graph of %d bytes: the limit is %d MiB";
      throw RunFailures.userError(BUILD_FAILED, message.formatted(size, MAX_SPEC_BYTES >> 20));
    }
    try {
      return store.timed(
          Activity.RETRIEVE_DYNAMIC_SPEC,
          () -> store.parse(DynamicJobSpec.parser(), attempt.getFutures().getUri()));
    } catch (EngineStore.Missing e) {
      String message = String.valueOf(e.getMessage());
      throw new JobFailure(
          RunFailures.recoverable(RunFailures.system("DynamicJobReadFailed", message)));
    } catch (EngineStore.Corrupt e) {
      throw RunFailures.userError(BUILD_FAILED, String.valueOf(e.getMessage()));
    }
  }

  private CompiledWorkflowClosure compile(DynamicJobSpec spec, EngineStore store) {
    requireOutputs(spec);
    LaunchPlanInterfaces launchPlans =
        attempt.hasLaunchPlans()
            ? store.parse(LaunchPlanInterfaces.parser(), attempt.getLaunchPlans().getUri())
            : LaunchPlanInterfaces.getDefaultInstance();
    try {
      return store.timed(
          Activity.BUILD_DYNAMIC_WORKFLOW,
          () -> WorkflowCompiler.compileDynamic(id, spec, task, launchPlans, limits));
    } catch (ValidationException e) {
      throw RunFailures.userError(BUILD_FAILED, String.valueOf(e.getMessage()));
    }
  }

  private void requireOutputs(DynamicJobSpec spec) {
    var missing = new TreeMap<>(task.getInterface().getOutputs().getVariablesMap());
    missing.values().removeIf(variable -> Types.isOptional(variable.getType()));
    spec.getOutputsList().stream().map(Binding::getVar).forEach(missing::remove);
    if (!missing.isEmpty()) {
      throw outputsNotFound(String.join(", ", missing.keySet()));
    }
  }

  private static Optional<BlobRef> keepCopy(CompiledWorkflowClosure closure, EngineStore store) {
    try {
      return Optional.of(store.write(closure));
    } catch (EngineStore.Unavailable | EngineStore.Missing e) {
      store.copyFailed(e);
      return Optional.empty();
    }
  }
}
