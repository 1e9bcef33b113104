/**
 * Reads from a task's pod the command line, variables, secrets and resources that a process needs.
 */
package turboprop.gateway.runners.process.program;
