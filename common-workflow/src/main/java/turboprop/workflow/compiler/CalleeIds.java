package turboprop.workflow.compiler;

import flyteidl.core.DynamicJobSpec;
import flyteidl.core.Identifier;
import flyteidl.core.Node;
import flyteidl.core.WorkflowTemplate;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableSet;
import java.util.Optional;
import java.util.TreeSet;
import turboprop.workflow.Identifiers;

/** What must be fetched before a workflow can be compiled: each id once, in order. */
public record CalleeIds(List<Identifier> tasks, List<Identifier> launchPlans) {
  public CalleeIds {
    tasks = List.copyOf(tasks);
    launchPlans = List.copyOf(launchPlans);
  }

  public static CalleeIds of(WorkflowTemplate primary, List<WorkflowTemplate> subWorkflows) {
    return in(reachable(primary, subWorkflows));
  }

  /** A dynamic graph brings its tasks with it, so only launch plans are left to fetch. */
  public static CalleeIds of(DynamicJobSpec spec) {
    WorkflowTemplate primary =
        WorkflowTemplate.newBuilder().addAllNodes(spec.getNodesList()).build();
    return new CalleeIds(List.of(), of(primary, spec.getSubworkflowsList()).launchPlans());
  }

  static CalleeIds in(List<WorkflowTemplate> templates) {
    NavigableSet<Identifier> tasks = new TreeSet<>(Identifiers.ORDER);
    NavigableSet<Identifier> launchPlans = new TreeSet<>(Identifiers.ORDER);
    for (WorkflowTemplate template : templates) {
      for (Node node : InnerNodes.withArms(InnerNodes.roots(template))) {
        Node callee = InnerNodes.callee(node);
        if (callee.getTaskNode().hasReferenceId()) {
          tasks.add(callee.getTaskNode().getReferenceId());
        } else if (callee.getWorkflowNode().hasLaunchplanRef()) {
          launchPlans.add(callee.getWorkflowNode().getLaunchplanRef());
        }
      }
    }
    return new CalleeIds(List.copyOf(tasks), List.copyOf(launchPlans));
  }

  /** The primary, followed by each sub-workflow that it can reach. */
  static List<WorkflowTemplate> reachable(
      WorkflowTemplate primary, List<WorkflowTemplate> subWorkflows) {
    Map<Identifier, WorkflowTemplate> unreached = new HashMap<>();
    subWorkflows.forEach(template -> unreached.put(template.getId(), template));
    List<WorkflowTemplate> reached = new ArrayList<>(List.of(primary));
    for (int i = 0; i < reached.size(); i++) {
      for (Node node : InnerNodes.withArms(InnerNodes.roots(reached.get(i)))) {
        if (node.getWorkflowNode().hasSubWorkflowRef()) {
          Optional.ofNullable(unreached.remove(node.getWorkflowNode().getSubWorkflowRef()))
              .ifPresent(reached::add);
        }
      }
    }
    return reached;
  }
}
