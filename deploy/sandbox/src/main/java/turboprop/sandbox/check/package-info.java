/**
 * {@code turboprop check-config}: gathers an installation's settings from files, manifests or a
 * cluster, runs the services' readers on them, and reports what would be lost. It only reads from
 * Kubernetes, and prints no value that came from a Secret.
 */
package turboprop.sandbox.check;
