/**
 * Copies what a pod's task prints to the blob store, in the pages that admin reads. It has a thread
 * of its own, so that a task that prints much holds up no pod's result.
 */
package turboprop.gateway.runners.pod.log;
