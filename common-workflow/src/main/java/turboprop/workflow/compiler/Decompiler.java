package turboprop.workflow.compiler;

import flyteidl.core.CompiledWorkflow;
import flyteidl.core.Node;
import flyteidl.core.WorkflowTemplate;
import turboprop.workflow.ids.Ids;

/** Recovers from a compiled workflow a template that compiles to the same. */
public final class Decompiler {
  private Decompiler() {}

  public static WorkflowTemplate template(CompiledWorkflow workflow) {
    WorkflowTemplate compiled = workflow.getTemplate();
    WorkflowTemplate.Builder written = compiled.toBuilder().clearNodes();
    compiled.getNodesList().stream()
        .filter(node -> !node.getId().equals(Ids.START_NODE) && !node.getId().equals(Ids.END_NODE))
        .forEach(node -> written.addNodes(node(node, "")));
    if (compiled.hasFailureNode()) {
      written.setFailureNode(node(compiled.getFailureNode(), ""));
    }
    return written.build();
  }

  /** Takes off the prefix that {@link NormalForm} gives an arm, which would otherwise double. */
  private static Node node(Node node, String prefix) {
    String id = node.getId();
    Node.Builder written =
        node.toBuilder().setId(id.startsWith(prefix) ? id.substring(prefix.length()) : id);
    if (node.hasBranchNode()) {
      var block = InnerNodes.mapArms(node.getBranchNode().getIfElse(), arm -> node(arm, id + "-"));
      written.getBranchNodeBuilder().setIfElse(block);
    } else if (node.hasArrayNode()) {
      written.getArrayNodeBuilder().setNode(node(node.getArrayNode().getNode(), ""));
    }
    return written.build();
  }
}
