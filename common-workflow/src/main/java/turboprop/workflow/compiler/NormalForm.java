package turboprop.workflow.compiler;

import flyteidl.core.ArrayNode;
import flyteidl.core.Binding;
import flyteidl.core.BindingData;
import flyteidl.core.BindingDataCollection;
import flyteidl.core.BindingDataMap;
import flyteidl.core.BranchNode;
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
      var block = InnerNodes.mapArms(node.getBranchNode().getIfElse(), arm -> node(arm, id + "-"));
      normal.setBranchNode(BranchNode.newBuilder().setIfElse(block));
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

  private static List<Binding> bindings(List<Binding> bindings) {
    return bindings.stream()
        .map(binding -> binding.toBuilder().setBinding(data(binding.getBinding())).build())
        .toList();
  }

  private static BindingData data(BindingData data) {
    BindingData.Builder normal = data.toBuilder();
    if (data.hasPromise() && data.getPromise().getNodeId().isEmpty()) {
      normal.getPromiseBuilder().setNodeId(Ids.START_NODE);
    } else if (data.hasCollection()) {
      var elements = data.getCollection().getBindingsList().stream().map(NormalForm::data).toList();
      normal.setCollection(BindingDataCollection.newBuilder().addAllBindings(elements));
    } else if (data.hasMap()) {
      BindingDataMap.Builder entries = BindingDataMap.newBuilder();
      data.getMap().getBindingsMap().forEach((key, value) -> entries.putBindings(key, data(value)));
      normal.setMap(entries);
    }
    return normal.build();
  }
}
