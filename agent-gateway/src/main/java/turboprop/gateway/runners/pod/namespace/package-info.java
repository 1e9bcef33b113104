/**
 * Gives each project and domain its namespace, quota and service account, from Flyte's {@code
 * cluster_resources} templates. Reads the template files, and reaches Kubernetes through one
 * interface.
 */
package turboprop.gateway.runners.pod.namespace;
