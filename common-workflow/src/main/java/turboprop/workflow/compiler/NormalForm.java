package turboprop.workflow.compiler;

import flyteidl.core.ArrayNode;
import flyteidl.core.Binding;
import flyteidl.core.BindingData;
import flyteidl.core.BindingDataCollection;
import flyteidl.core.BindingDataMap;
import flyteidl.core.BranchNode;
import flyteidl.core.IfBlock;
import flyteidl.core.IfElseBlock;
import flyteidl.core.Node;
import flyteidl.core.TypedInterface;
import flyteidl.core.WorkflowTemplate;
import java.util.List;
import java.util.TreeSet;
import turboprop.workflow.ids.Ids;

/** Rewrites a template so that two that mean the same are equal, and no id is ambiguous. */
final class NormalForm {
  private NormalForm() {}

  static WorkflowTemplate of(WorkflowTemplate template) {
    TypedInterface declared = template.getInterface();
    WorkflowTemplate.Builder normal =
        template.toBuilder()
            .setInterface(
                TypedInterface.newBuilder()
                    .setInputs(declared.getInputs())
                    .setOutputs(declared.getOutputs()))
            .clearNodes()
            .clearOutputs()
            .addAllOutputs(bindings(template.getOutputsList()));
    template.getNodesList().forEach(node -> normal.addNodes(node(node, "")));
    if (template.hasFailureNode()) {
      normal.setFailureNode(node(template.getFailureNode(), ""));
    }
    return normal.build();
  }

  /** SDKs number arms from zero in each branch, so an arm takes its branch's id as a prefix. */
  private static Node node(Node node, String prefix) {
    String id = node.getId().isEmpty() ? "" : prefix + node.getId();
    Node.Builder normal =
        node.toBuilder()
            .setId(id)
            .clearInputs()
            .addAllInputs(bindings(node.getInputsList()))
            .clearUpstreamNodeIds()
            .addAllUpstreamNodeIds(new TreeSet<>(node.getUpstreamNodeIdsList()));
    if (node.hasBranchNode()) {
      normal.setBranchNode(
          BranchNode.newBuilder().setIfElse(branch(node.getBranchNode().getIfElse(), id + "-")));
    } else if (node.hasArrayNode()) {
      ArrayNode array = node.getArrayNode();
      normal.setArrayNode(
          array.toBuilder()
              .setNode(node(array.getNode(), ""))
              .clearBoundInputs()
              .addAllBoundInputs(new TreeSet<>(array.getBoundInputsList())));
    }
    return normal.build();
  }

  private static IfElseBlock branch(IfElseBlock block, String prefix) {
    IfElseBlock.Builder normal =
        block.toBuilder().setCase(ifBlock(block.getCase(), prefix)).clearOther();
    block.getOtherList().forEach(other -> normal.addOther(ifBlock(other, prefix)));
    if (block.hasElseNode()) {
      normal.setElseNode(node(block.getElseNode(), prefix));
    }
    return normal.build();
  }

  private static IfBlock ifBlock(IfBlock block, String prefix) {
    return block.toBuilder().setThenNode(node(block.getThenNode(), prefix)).build();
  }

  private static List<Binding> bindings(List<Binding> bindings) {
    return bindings.stream()
        .map(binding -> binding.toBuilder().setBinding(data(binding.getBinding())).build())
        .toList();
  }

  private static BindingData data(BindingData data) {
    if (data.hasPromise() && data.getPromise().getNodeId().isEmpty()) {
      return data.toBuilder()
          .setPromise(data.getPromise().toBuilder().setNodeId(Ids.START_NODE))
          .build();
    }
    if (data.hasCollection()) {
      BindingDataCollection.Builder elements = BindingDataCollection.newBuilder();
      data.getCollection()
          .getBindingsList()
          .forEach(element -> elements.addBindings(data(element)));
      return data.toBuilder().setCollection(elements).build();
    }
    if (data.hasMap()) {
      BindingDataMap.Builder entries = BindingDataMap.newBuilder();
      data.getMap().getBindingsMap().forEach((key, value) -> entries.putBindings(key, data(value)));
      return data.toBuilder().setMap(entries).build();
    }
    return data;
  }
}
