/**
 * A task's contract, which is the same on every runner: its command line, its environment, its
 * files and how its outcome is read from them. Only {@link turboprop.gateway.core.task.TaskFiles}
 * does I/O.
 */
package turboprop.gateway.core.task;
