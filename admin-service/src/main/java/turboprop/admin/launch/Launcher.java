package turboprop.admin.launch;

import flyteidl.admin.ExecutionCreateRequest;
import flyteidl.core.WorkflowExecutionIdentifier;
import io.smallrye.mutiny.Uni;

/** Starts executions. */
public interface Launcher {
  Uni<WorkflowExecutionIdentifier> create(ExecutionCreateRequest request, String principal);
}
