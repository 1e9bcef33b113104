/**
 * Runs attempts as Kubernetes resources. This package does the I/O for the pure {@code kind} and
 * {@code state}. One thread holds all its state, and only {@code ApiServer} and {@code
 * ClusterCache} talk to Kubernetes.
 */
package turboprop.gateway.runners.pod;
