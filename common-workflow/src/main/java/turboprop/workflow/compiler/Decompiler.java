package turboprop.workflow.compiler;

import flyteidl.core.CompiledWorkflow;
import flyteidl.core.IfBlock;
import flyteidl.core.IfElseBlock;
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
      written.getBranchNodeBuilder().setIfElse(branch(node.getBranchNode().getIfElse(), id + "-"));
    } else if (node.hasArrayNode()) {
      written.getArrayNodeBuilder().setNode(node(node.getArrayNode().getNode(), ""));
    }
    return written.build();
  }

  private static IfElseBlock branch(IfElseBlock block, String prefix) {
    IfElseBlock.Builder written =
        block.toBuilder().setCase(ifBlock(block.getCase(), prefix)).clearOther();
    block.getOtherList().forEach(other -> written.addOther(ifBlock(other, prefix)));
    if (block.hasElseNode()) {
      written.setElseNode(node(block.getElseNode(), prefix));
    }
    return written.build();
  }

  private static IfBlock ifBlock(IfBlock block, String prefix) {
    return block.toBuilder().setThenNode(node(block.getThenNode(), prefix)).build();
  }
}
