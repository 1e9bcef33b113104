/**
 * Says what a pod's state, or the API server's refusal of it, means for its attempt. No client, no
 * clock and no I/O: the time is an argument.
 */
package turboprop.gateway.runners.pod.state;
