package turboprop.propeller.engine;

import flyteidl.core.Binding;
import flyteidl.core.CompiledWorkflowClosure;
import flyteidl.core.DynamicJobSpec;
import flyteidl.core.Identifier;
import flyteidl.core.ResourceType;
import flyteidl.core.TaskTemplate;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import turboprop.propeller.engine.Failures.Refusal;
import turboprop.propeller.engine.Store.Activity;
import turboprop.propeller.engine.plan.Plan;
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
    Identifier id, TaskTemplate task, RunAttempt attempt, GraphLimits limits, Reach reach) {
  private static final String BUILD_FAILED = "DynamicWorkflowBuildFailed";

  /** A task can leave a file of any size, and it is read whole. */
  private static final long MAX_SPEC_BYTES = 256L << 20;

  sealed interface Outcome {}

  record Compiled(Plan plan, Optional<BlobRef> copy) implements Outcome {}

  record NeedsLaunchPlans(List<Identifier> ids) implements Outcome {}

  static DynamicBuild of(Run run, Execution execution, Rules rules) {
    ExecutionRef ref = execution.accepted.getInfo().getRef();
    Identifier.Builder id =
        Identifier.newBuilder()
            .setResourceType(ResourceType.WORKFLOW)
            .setProject(ref.getId().getProject())
            .setDomain(ref.getId().getDomain())
            .setName("dynamic_" + run.lineage())
            .setVersion(ref.getUid() + "-" + run.record.getAttemptNumber());
    return new DynamicBuild(
        id.build(),
        run.step.callee(),
        run.attempt().build(),
        rules.compiler(),
        Reach.of(execution.accepted));
  }

  static Refusal outputsNotFound(String detail) {
    String message = "The dynamic workflow lacks outputs that its task declares: " + detail;
    return new Refusal(Failures.user("DynamicWorkflowOutputsNotFound", message));
  }

  Outcome perform(Store store) {
    DynamicJobSpec spec = readSpec(store);
    List<Identifier> launchPlans = CalleeIds.of(spec).launchPlans();
    launchPlans.forEach(this::requireViewable);
    if (!launchPlans.isEmpty() && !attempt.hasLaunchPlans()) {
      return new NeedsLaunchPlans(launchPlans);
    }
    CompiledWorkflowClosure closure = compile(spec, store);
    return new Compiled(new Plan(closure), keepCopy(closure, store));
  }

  /** The graph that was opened before a restart. */
  Plan reload(Store store) {
    if (attempt.hasDynamicWorkflow()) {
      try {
        return store.timed(
            Activity.DYNAMIC_WORKFLOW_CACHE_HIT, () -> store.plan(attempt.getDynamicWorkflow()));
      } catch (Store.Unavailable | Store.Missing | Store.Corrupt e) {
        store.copyFailed(e);
      }
    }
    return new Plan(compile(readSpec(store), store));
  }

  /** It comes before the look-up, so a refusal does not reveal whether the plan exists. */
  private void requireViewable(Identifier plan) {
    if (!reach.mayView(plan.getProject())) {
      String message =
          "The dynamic workflow cannot use launch plan '%.255s': that needs the role viewer in project '%.255s', which the execution's launcher did not have";
      throw new Refusal(
          Failures.user(BUILD_FAILED, message.formatted(plan.getName(), plan.getProject())));
    }
  }

  private DynamicJobSpec readSpec(Store store) {
    long size = attempt.getFutures().getSize();
    if (size > MAX_SPEC_BYTES) {
      String message = "Cannot read a dynamic graph of %d bytes: the limit is %d MiB";
      throw new Refusal(Failures.user(BUILD_FAILED, message.formatted(size, MAX_SPEC_BYTES >> 20)));
    }
    try {
      return store.timed(
          Activity.RETRIEVE_DYNAMIC_SPEC,
          () -> store.parse(DynamicJobSpec.parser(), attempt.getFutures().getUri()));
    } catch (Store.Missing e) {
      String message = String.valueOf(e.getMessage());
      throw new Refusal(Failures.recoverable(Failures.system("DynamicJobReadFailed", message)));
    } catch (Store.Corrupt e) {
      throw new Refusal(Failures.user(BUILD_FAILED, String.valueOf(e.getMessage())));
    }
  }

  private CompiledWorkflowClosure compile(DynamicJobSpec spec, Store store) {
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
      throw new Refusal(Failures.user(BUILD_FAILED, String.valueOf(e.getMessage())));
    }
  }

  private void requireOutputs(DynamicJobSpec spec) {
    Set<String> missing = new TreeSet<>();
    task.getInterface()
        .getOutputs()
        .getVariablesMap()
        .forEach(
            (name, variable) -> {
              if (!Types.isOptional(variable.getType())) {
                missing.add(name);
              }
            });
    spec.getOutputsList().stream().map(Binding::getVar).forEach(missing::remove);
    if (!missing.isEmpty()) {
      throw outputsNotFound(String.join(", ", missing));
    }
  }

  private static Optional<BlobRef> keepCopy(CompiledWorkflowClosure closure, Store store) {
    try {
      return Optional.of(store.write(closure));
    } catch (Store.Unavailable | Store.Missing e) {
      store.copyFailed(e);
      return Optional.empty();
    }
  }
}
