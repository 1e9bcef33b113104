/** Reads a process's command line, variables, secrets and resources from the task's pod. */
package turboprop.gateway.runners.process.program;
