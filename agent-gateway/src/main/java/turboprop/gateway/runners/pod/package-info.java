/**
 * Runs attempts as Kubernetes pods. This package is the shell around the pure {@code spec} and
 * {@code state}: one thread holds all its state, and only {@code ApiServer} and {@code Watches}
 * talk to Kubernetes.
 */
package turboprop.gateway.runners.pod;
