/**
 * An execution's row as launching, admission and termination see it, and the events that follow
 * from it. Touches the {@code executions} and {@code execution_tags} tables, and looks for nodes in
 * {@code node_executions}. It never writes a final phase: an execution ends only through a
 * transition.
 */
package turboprop.admin.store;
