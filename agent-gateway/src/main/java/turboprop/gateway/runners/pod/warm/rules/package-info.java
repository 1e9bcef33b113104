/**
 * Says which attempts run warm, which of them may share a pod, and when a pool grows or shrinks. No
 * client, no clock and no I/O: the time is an argument.
 */
package turboprop.gateway.runners.pod.warm.rules;
