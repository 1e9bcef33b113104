/**
 * Builds an attempt's pod, for the pod runner to create and the process runner to read. Uses the
 * task model and Kubernetes's data classes: no client, no clock and no I/O.
 */
package turboprop.gateway.pod.spec;
