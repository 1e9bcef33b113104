package turboprop.workflow.compiler;

import flyteidl.core.IfBlock;
import flyteidl.core.IfElseBlock;
import flyteidl.core.Node;
import flyteidl.core.WorkflowTemplate;
import java.util.ArrayList;
import java.util.List;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;

/** Finds the nodes inside nodes. */
public final class InnerNodes {
  private InnerNodes() {}

  /** A branch's arms: the first case, the other cases, the else node. Empty for any other node. */
  public static List<Node> arms(Node node) {
    if (!node.hasBranchNode()) {
      return List.of();
    }
    IfElseBlock block = node.getBranchNode().getIfElse();
    List<Node> arms = new ArrayList<>();
    cases(block).forEach(ifBlock -> arms.add(ifBlock.getThenNode()));
    if (block.hasElseNode()) {
      arms.add(block.getElseNode());
    }
    return arms;
  }

  static List<IfBlock> cases(IfElseBlock block) {
    return Stream.concat(Stream.of(block.getCase()), block.getOtherList().stream()).toList();
  }

  /** The template's own nodes and its failure node. */
  static List<Node> roots(WorkflowTemplate template) {
    List<Node> roots = new ArrayList<>(template.getNodesList());
    if (template.hasFailureNode()) {
      roots.add(template.getFailureNode());
    }
    return roots;
  }

  /** The given nodes, followed by their arms at every depth. */
  static List<Node> withArms(List<Node> roots) {
    List<Node> nodes = new ArrayList<>(roots);
    for (int i = 0; i < nodes.size(); i++) {
      nodes.addAll(arms(nodes.get(i)));
    }
    return nodes;
  }

  /** The node that names what is run: the inner node of a map, or else the node itself. */
  static Node callee(Node node) {
    return node.hasArrayNode() ? node.getArrayNode().getNode() : node;
  }

  /** The same branch, with each arm rewritten. */
  static IfElseBlock mapArms(IfElseBlock block, UnaryOperator<Node> rewrite) {
    IfElseBlock.Builder mapped = block.toBuilder();
    mapped.getCaseBuilder().setThenNode(rewrite.apply(block.getCase().getThenNode()));
    mapped
        .getOtherBuilderList()
        .forEach(other -> other.setThenNode(rewrite.apply(other.getThenNode())));
    if (block.hasElseNode()) {
      mapped.setElseNode(rewrite.apply(block.getElseNode()));
    }
    return mapped.build();
  }
}
