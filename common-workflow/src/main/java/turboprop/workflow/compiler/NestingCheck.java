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
import turboprop.workflow.compiler.ErrorReport.Code;

/** Refuses sub-workflows that call themselves, and nesting past the limit. */
final class NestingCheck {
  private final Map<Identifier, WorkflowTemplate> subWorkflows;
  private final int limit;
  private final ErrorReport report;
  private final Map<Identifier, Integer> measured = new HashMap<>();
  private final Set<Identifier> entered = new HashSet<>();

  private NestingCheck(
      Map<Identifier, WorkflowTemplate> subWorkflows, int limit, ErrorReport report) {
    this.subWorkflows = subWorkflows;
    this.limit = limit;
    this.report = report;
  }

  /** Visits each node once, and recurses no deeper than the limit. */
  static void check(
      WorkflowTemplate primary,
      Map<Identifier, WorkflowTemplate> subWorkflows,
      int limit,
      ErrorReport report) {
    if (new NestingCheck(subWorkflows, limit, report).levelsIn(InnerNodes.roots(primary), 0)
        > limit) {
      report.add(
          Code.LIMIT_EXCEEDED,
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
        levels = Math.max(levels, 1 + levelsIn(InnerNodes.arms(node), depth + 1));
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
      measured.put(id, levelsIn(InnerNodes.roots(template), depth));
    } else if (template != null && !measured.containsKey(id)) {
      String problem = "sub-workflow %s calls itself".formatted(Identifiers.describe(id));
      report.at(node).add(Code.CYCLE_DETECTED, problem);
    }
    return measured.getOrDefault(id, 0);
  }
}
