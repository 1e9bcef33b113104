/**
 * What the gateway asks of compute, and the queue in which attempts wait for it. Uses the task
 * model and Mutiny, and knows no particular runner.
 */
package turboprop.gateway.core.runner;
