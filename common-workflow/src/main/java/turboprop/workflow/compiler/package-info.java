/**
 * Checks tasks and workflows and puts them in the form that is stored and run. The caller fetches
 * whatever they refer to, and passes it in.
 */
package turboprop.workflow.compiler;
