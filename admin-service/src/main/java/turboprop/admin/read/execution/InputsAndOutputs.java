package turboprop.admin.read.execution;

import io.vertx.mutiny.sqlclient.Row;
import turboprop.admin.base.rows.Stored;
import turboprop.v1.Data;
import turboprop.v1.Transition;

/** The inputs and outputs of an execution, node or attempt. Those not known yet are empty. */
record InputsAndOutputs(Data inputs, Data outputs) {
  /** The column from which {@link #ofNode} takes the inputs of the node {@code n}. */
  static final String NODE_INPUTS =
      """
      (select body from admin.transitions
       where execution_id = n.execution_id and sequence = n.inputs_sequence) as with_inputs
      """;

  static InputsAndOutputs ofNode(Row row, Data outputs) {
    Transition withInputs =
        Stored.optional(row, "with_inputs", Transition.parser())
            .orElse(Transition.getDefaultInstance());
    return new InputsAndOutputs(withInputs.getNodeChanged().getInputs(), outputs);
  }
}
