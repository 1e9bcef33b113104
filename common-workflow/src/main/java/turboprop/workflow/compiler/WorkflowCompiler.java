package turboprop.workflow.compiler;

import flyteidl.core.CompiledLaunchPlan;
import flyteidl.core.CompiledTask;
import flyteidl.core.CompiledWorkflow;
import flyteidl.core.CompiledWorkflowClosure;
import flyteidl.core.DynamicJobSpec;
import flyteidl.core.Identifier;
import flyteidl.core.LaunchPlanTemplate;
import flyteidl.core.TaskTemplate;
import flyteidl.core.TypedInterface;
import flyteidl.core.VariableMap;
import flyteidl.core.WorkflowTemplate;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import turboprop.v1.LaunchPlanInterfaces;
import turboprop.workflow.Identifiers;
import turboprop.workflow.ValidationException;
import turboprop.workflow.compiler.ErrorReport.Code;

/**
 * Compiles a workflow and what it calls into one closure, in time that grows with their size.
 *
 * <p>Closures are in normal form: registering the same thing twice gives closures that are {@code
 * equals}, whatever order the client's maps and sets had.
 */
public final class WorkflowCompiler {
  private final WorkflowTemplate primary;
  private final Map<Identifier, WorkflowTemplate> subWorkflows = new TreeMap<>(Identifiers.ORDER);
  private final Map<Identifier, TaskTemplate> tasks = new HashMap<>();
  private final LaunchPlanInterfaces launchPlans;
  private final ErrorReport report = new ErrorReport();

  private WorkflowCompiler(
      WorkflowTemplate primary,
      List<WorkflowTemplate> subWorkflows,
      List<TaskTemplate> tasks,
      LaunchPlanInterfaces launchPlans) {
    this.primary = primary;
    this.launchPlans = launchPlans;
    tasks.forEach(task -> this.tasks.put(task.getId(), task));
    subWorkflows.forEach(this::addSubWorkflow);
  }

  /**
   * Compiles a workflow for registration.
   *
   * @param tasks those of its {@link CalleeIds} that are registered; likewise {@code launchPlans}
   * @throws ValidationException with every problem, by node
   */
  public static CompiledWorkflowClosure compile(
      Identifier id,
      WorkflowTemplate template,
      List<WorkflowTemplate> subWorkflows,
      List<TaskTemplate> tasks,
      LaunchPlanInterfaces launchPlans,
      GraphLimits limits) {
    var compiler =
        new WorkflowCompiler(
            template.toBuilder().setId(id).build(), subWorkflows, tasks, launchPlans);
    compiler.checkSize(limits.workflowNodes(), limits.nesting());
    return compiler.closure();
  }

  /**
   * Compiles the graph that a dynamic task has built, as a workflow with no inputs and that task's
   * outputs. The graph's tasks inherit the container config of {@code parent}.
   *
   * @throws ValidationException with every problem, by node
   */
  public static CompiledWorkflowClosure compileDynamic(
      Identifier id,
      DynamicJobSpec spec,
      TaskTemplate parent,
      LaunchPlanInterfaces launchPlans,
      GraphLimits limits) {
    WorkflowTemplate template =
        WorkflowTemplate.newBuilder()
            .setId(id)
            .setInterface(
                TypedInterface.newBuilder().setOutputs(parent.getInterface().getOutputs()))
            .addAllNodes(spec.getNodesList())
            .addAllOutputs(spec.getOutputsList())
            .build();
    List<TaskTemplate> tasks =
        spec.getTasksList().stream().map(task -> inheritConfig(task, parent)).toList();
    var compiler = new WorkflowCompiler(template, spec.getSubworkflowsList(), tasks, launchPlans);
    compiler.checkSize(limits.dynamicNodes(), limits.nesting());
    tasks.forEach(compiler::checkUnregistered);
    return compiler.closure();
  }

  @SuppressWarnings("deprecation") // The field is deprecated, and older SDKs still fill it.
  private static TaskTemplate inheritConfig(TaskTemplate task, TaskTemplate parent) {
    if (!task.hasContainer()) {
      return task;
    }
    return task.toBuilder()
        .setContainer(
            task.getContainer().toBuilder().addAllConfig(parent.getContainer().getConfigList()))
        .build();
  }

  private void addSubWorkflow(WorkflowTemplate template) {
    WorkflowTemplate other = subWorkflows.put(template.getId(), template);
    if (other != null && !NormalForm.of(other).equals(NormalForm.of(template))) {
      report.add(
          Code.DUPLICATE_ID,
          "two different sub-workflows have the id " + Identifiers.describe(template.getId()));
    }
  }

  private void checkUnregistered(TaskTemplate task) {
    for (String problem : TaskCompiler.problems(task, ResourceCeilings.NONE)) {
      report.in("task", task.getId().getName()).add(Code.INVALID_VALUE, problem);
    }
  }

  /** Refuses a graph that is too large or too deep, before any costly work on it. */
  private void checkSize(int maxNodes, int maxNesting) {
    long nodes =
        Stream.concat(Stream.of(primary), subWorkflows.values().stream())
            .mapToLong(template -> InnerNodes.withArms(InnerNodes.roots(template)).size())
            .sum();
    if (nodes > maxNodes) {
      report.add(
          Code.LIMIT_EXCEEDED,
          "it has %s nodes, more than the limit of %s nodes".formatted(nodes, maxNodes));
    } else {
      NestingCheck.check(primary, subWorkflows, maxNesting, report);
    }
    refuseIfReported();
  }

  private CompiledWorkflowClosure closure() {
    var definitions = new CalleeSignatures(tasks.values(), subWorkflows.values(), launchPlans);
    List<WorkflowTemplate> reachable =
        CalleeIds.reachable(primary, List.copyOf(subWorkflows.values()));
    CompiledWorkflowClosure.Builder closure =
        CompiledWorkflowClosure.newBuilder()
            .setPrimary(TemplateCompiler.compile(primary, definitions, report));
    Set<Identifier> called =
        reachable.stream().skip(1).map(WorkflowTemplate::getId).collect(Collectors.toSet());
    subWorkflows.forEach(
        (id, template) ->
            closure.addSubWorkflows(
                called.contains(id)
                    ? TemplateCompiler.compile(
                        template, definitions, report.in("sub-workflow", id.getName()))
                    : CompiledWorkflow.newBuilder().setTemplate(NormalForm.of(template)).build()));
    refuseIfReported();

    CalleeIds references = CalleeIds.in(reachable);
    references
        .tasks()
        .forEach(id -> closure.addTasks(CompiledTask.newBuilder().setTemplate(tasks.get(id))));
    Map<Identifier, CompiledLaunchPlan> plans = new HashMap<>();
    launchPlans.getLaunchPlansList().forEach(plan -> plans.put(plan.getId(), compiled(plan)));
    references.launchPlans().forEach(id -> closure.addLaunchPlans(plans.get(id)));
    return closure.build();
  }

  private static CompiledLaunchPlan compiled(LaunchPlanInterfaces.Entry plan) {
    VariableMap.Builder inputs = VariableMap.newBuilder();
    plan.getExpectedInputs()
        .getParametersMap()
        .forEach((name, parameter) -> inputs.putVariables(name, parameter.getVar()));
    var signature =
        TypedInterface.newBuilder().setInputs(inputs).setOutputs(plan.getExpectedOutputs());
    return CompiledLaunchPlan.newBuilder()
        .setTemplate(LaunchPlanTemplate.newBuilder().setId(plan.getId()).setInterface(signature))
        .build();
  }

  private void refuseIfReported() {
    ValidationException.throwIfAny(
        "Cannot compile workflow " + Identifiers.describe(primary.getId()), report.problems());
  }
}
