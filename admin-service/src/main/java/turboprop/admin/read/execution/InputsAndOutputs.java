package turboprop.admin.read.execution;

import io.vertx.mutiny.sqlclient.Row;
import turboprop.admin.base.rows.Stored;
import turboprop.v1.Data;
import turboprop.v1.Transition;

/** The inputs and outputs of an execution, node or attempt. Those not known yet are empty. */
record InputsAndOutputs(Data inputs, Data outputs) {

  static InputsAndOutputs ofNode(Row row, Data outputs) {
    Transition withInputs =
        Stored.optional(row, "with_inputs", Transition.parser())
            .orElse(Transition.getDefaultInstance());
    return new InputsAndOutputs(withInputs.getNodeChanged().getInputs(), outputs);
  }
}
