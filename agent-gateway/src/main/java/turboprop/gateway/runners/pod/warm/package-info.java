/**
 * Runs attempts in warm pods, which stay between attempts. A pod belongs to the gateway replica
 * that created it. The pod and its credential are committed with each attempt before that starts,
 * so any replica can adopt the attempt.
 *
 * <p>This package carries out the pure {@code rules}, on the pod runner's loop. It reaches
 * Kubernetes through {@code WorkerCluster}, and the pods through {@code worker}.
 */
package turboprop.gateway.runners.pod.warm;
