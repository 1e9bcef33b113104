package turboprop.workflow.compiler;

import flyteidl.core.CompiledTask;
import flyteidl.core.Container;
import flyteidl.core.Identifier;
import flyteidl.core.TaskMetadata;
import flyteidl.core.TaskTemplate;
import flyteidl.core.TypedInterface;
import java.util.ArrayList;
import java.util.List;
import turboprop.workflow.Identifiers;
import turboprop.workflow.Times;
import turboprop.workflow.ValidationException;

/** Checks a task. Any task type passes, since only a cluster knows which types it can run. */
public final class TaskCompiler {
  private TaskCompiler() {}

  /**
   * The template under the given id, with no defaults added.
   *
   * @throws ValidationException with everything that is wrong with it
   */
  public static CompiledTask compile(
      Identifier id, TaskTemplate template, ResourceCeilings ceilings) {
    ValidationException.throwIfAny(
        "Invalid task " + Identifiers.describe(id), problems(template, ceilings));
    return CompiledTask.newBuilder().setTemplate(template.toBuilder().setId(id)).build();
  }

  static List<String> problems(TaskTemplate task, ResourceCeilings ceilings) {
    List<String> problems = new ArrayList<>();
    if (task.getType().isEmpty()) {
      problems.add("the type is missing");
    }
    checkMetadata(task, problems);
    if (!task.hasInterface()) {
      problems.add("the interface is missing");
    }
    problems.addAll(Signature.problems(task.getInterface()));
    if (task.getType().equals("echo") && task.getInterface().getInputs().getVariablesCount() > 1) {
      problems.add(
          "an echo task can have at most one input, because inputs have no order to match outputs by");
    }
    if (task.hasContainer()) {
      checkContainer(task, problems);
      new ResourceChecks(ceilings, problems::add).check(task.getContainer().getResources());
    }
    if (task.hasK8SPod()) {
      PodSpecChecks.check(task.getK8SPod().getPodSpec(), ceilings, problems::add);
    }
    return problems;
  }

  private static void checkMetadata(TaskTemplate task, List<String> problems) {
    TaskMetadata metadata = task.getMetadata();
    if (!task.hasMetadata()) {
      problems.add("the metadata is missing");
    }
    if (metadata.hasRuntime() && metadata.getRuntime().getVersion().isEmpty()) {
      problems.add("the runtime has no version");
    }
    if (metadata.getDiscoverable() && metadata.getDiscoveryVersion().isBlank()) {
      problems.add("a cached task needs a cache version");
    }
    if (!Times.isValid(metadata.getTimeout())) {
      problems.add("the timeout is longer than 10,000 years");
    }
  }

  private static void checkContainer(TaskTemplate task, List<String> problems) {
    Container container = task.getContainer();
    TypedInterface signature = task.getInterface();
    if (container.getImage().isEmpty()) {
      problems.add("the container has no image");
    }
    boolean hasVariables =
        signature.getInputs().getVariablesCount() + signature.getOutputs().getVariablesCount() > 0;
    if (hasVariables && container.getCommandCount() + container.getArgsCount() == 0) {
      problems.add("a container with inputs or outputs needs a command or args");
    }
  }
}
