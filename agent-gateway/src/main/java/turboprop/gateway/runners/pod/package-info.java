/**
 * Runs attempts as Kubernetes resources. This package does the I/O for the pure {@code kind} and
 * {@code state}. One thread holds all its state. It talks to Kubernetes only through {@code
 * ApiServer} and {@code ClusterCache}.
 */
package turboprop.gateway.runners.pod;
