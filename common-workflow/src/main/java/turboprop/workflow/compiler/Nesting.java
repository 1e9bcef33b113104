package turboprop.workflow.compiler;

import flyteidl.core.Identifier;
import flyteidl.core.Node;
import flyteidl.core.WorkflowTemplate;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import turboprop.workflow.Identifiers;

/** Refuses sub-workflows that call themselves, and nesting past the limit. */
final class Nesting {
  private final Map<Identifier, WorkflowTemplate> subWorkflows;
  private final int limit;
  private final Report report;
  private final Map<Identifier, Integer> measured = new HashMap<>();
  private final Set<Identifier> entered = new HashSet<>();

  private Nesting(Map<Identifier, WorkflowTemplate> subWorkflows, int limit, Report report) {
    this.subWorkflows = subWorkflows;
    this.limit = limit;
    this.report = report;
  }

  /** Visits each node once, and recurses no deeper than the limit. */
  static void check(
      WorkflowTemplate primary,
      Map<Identifier, WorkflowTemplate> subWorkflows,
      int limit,
      Report report) {
    if (new Nesting(subWorkflows, limit, report).levelsIn(Nodes.roots(primary), 0) > limit) {
      report.add(
          Report.Code.LIMIT_EXCEEDED,
          "branches and sub-workflows nest deeper than the limit of %s levels".formatted(limit));
    }
  }

  private int levelsIn(List<Node> nodes, int depth) {
    if (depth > limit) {
      return 0;
    }
    int levels = 0;
    for (Node node : nodes) {
      if (node.hasBranchNode()) {
        levels = Math.max(levels, 1 + levelsIn(Nodes.arms(node), depth + 1));
      } else if (node.getWorkflowNode().hasSubWorkflowRef()) {
        levels = Math.max(levels, 1 + levelsCalledBy(node, depth + 1));
      }
    }
    return levels;
  }

  private int levelsCalledBy(Node node, int depth) {
    Identifier id = node.getWorkflowNode().getSubWorkflowRef();
    WorkflowTemplate template = subWorkflows.get(id);
    if (template != null && entered.add(id)) {
      measured.put(id, levelsIn(Nodes.roots(template), depth));
    } else if (template != null && !measured.containsKey(id)) {
      report
          .at(node)
          .add(
              Report.Code.CYCLE_DETECTED,
              "sub-workflow %s calls itself".formatted(Identifiers.describe(id)));
    }
    return measured.getOrDefault(id, 0);
  }
}
