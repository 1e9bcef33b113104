package turboprop.workflow.compiler;

import static org.assertj.core.api.Assertions.assertThat;
import static turboprop.workflow.compiler.Graphs.X;
import static turboprop.workflow.compiler.Graphs.branch;
import static turboprop.workflow.compiler.Graphs.call;
import static turboprop.workflow.compiler.Graphs.compile;
import static turboprop.workflow.compiler.Graphs.enter;
import static turboprop.workflow.compiler.Graphs.workflow;

import flyteidl.core.CompiledWorkflowClosure;
import flyteidl.core.Node;
import flyteidl.core.WorkflowTemplate;
import org.junit.jupiter.api.Test;
import turboprop.workflow.types.Literals;

class DecompilerTest {
  @Test
  void whatItRecoversCompilesToTheSame() {
    Node.Builder nested = choice("n0", choice("n0", call("n0", "inc", X)));
    WorkflowTemplate primary =
        workflow("wf", nested, enter("n1", "sub")).toBuilder()
            .setFailureNode(choice("mend", call("mend-n0", "inc", X)))
            .build();
    CompiledWorkflowClosure closure = compile(primary, workflow("sub", nested));

    var written = Decompiler.template(closure.getPrimary());
    var writtenSub = Decompiler.template(closure.getSubWorkflows(0));

    assertThat(compile(written, writtenSub)).isEqualTo(closure);
  }

  private static Node.Builder choice(String id, Node.Builder then) {
    return branch(id, X, Literals.of(1), then, call("else", "inc", X));
  }
}
