package turboprop.workflow.compiler;

import flyteidl.core.CompiledWorkflow;
import flyteidl.core.Node;
import flyteidl.core.TypedInterface;
import flyteidl.core.WorkflowTemplate;
import java.util.List;
import turboprop.workflow.compiler.ErrorReport.Code;
import turboprop.workflow.ids.Ids;

/** Compiles one workflow template. Sub-workflows count only by their signatures. */
final class TemplateCompiler {
  private TemplateCompiler() {}

  /** The result is sound only if nothing was reported. */
  static CompiledWorkflow compile(
      WorkflowTemplate submitted, CalleeSignatures definitions, ErrorReport report) {
    WorkflowTemplate template = NormalForm.of(submitted);
    if (template.getNodesCount() == 0) {
      report.add(Code.NO_NODES_FOUND, "the workflow has no nodes");
    }
    Signature.problems(template.getInterface())
        .forEach(problem -> report.add(Code.VALUE_REQUIRED, problem));
    var graph = new DependencyGraph(template, report);
    checkTypes(template, graph.sortReportingCycles(), definitions, report);
    return CompiledWorkflow.newBuilder()
        .setTemplate(
            template.toBuilder()
                .clearNodes()
                .addNodes(Node.newBuilder().setId(Ids.START_NODE))
                .addNodes(
                    Node.newBuilder().setId(Ids.END_NODE).addAllInputs(template.getOutputsList()))
                .addAllNodes(template.getNodesList()))
        .setConnections(graph.connections())
        .build();
  }

  /** An approval's outputs have the types of its inputs, so upstream nodes must come first. */
  private static void checkTypes(
      WorkflowTemplate template,
      List<Node> upstreamFirst,
      CalleeSignatures definitions,
      ErrorReport report) {
    var bindings = new BindingChecks();
    var nodes = new NodeChecks(definitions, bindings, report);
    // Inside a workflow, its inputs are the start node's outputs, and its outputs must be bound.
    Signature inside =
        Signature.of(
            TypedInterface.newBuilder()
                .setInputs(template.getInterface().getOutputs())
                .setOutputs(template.getInterface().getInputs())
                .build());
    bindings.declare(Ids.START_NODE, inside.outputs());
    for (Node node : upstreamFirst) {
      nodes.check(node).ifPresent(outputs -> bindings.declare(node.getId(), outputs));
    }
    bindings.check(template.getOutputsList(), inside, "output", report.in("node", Ids.END_NODE));
    if (template.hasFailureNode()) {
      nodes.check(template.getFailureNode());
    }
  }
}
