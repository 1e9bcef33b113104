package turboprop.admin.catalog.attribute;

import flyteidl.admin.WorkflowExecutionConfig;

/** A bean that knows what the server's configuration gives an execution when nothing else does. */
public interface ExecutionDefaults {
  WorkflowExecutionConfig executionConfig();
}
