/**
 * Builds an attempt's pod. Uses the task model and Kubernetes's data classes: no client, no clock
 * and no I/O.
 */
package turboprop.gateway.pod.spec;
