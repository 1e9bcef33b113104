/**
 * The worker, which is the Python program in a warm pod: its code, its credentials and the calls to
 * it. This package knows nothing of pools.
 */
package turboprop.gateway.runners.pod.warm.worker;
