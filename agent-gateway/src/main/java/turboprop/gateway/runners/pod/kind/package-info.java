/** The kinds of Kubernetes resource that can run an attempt. They use no client, clock or I/O. */
package turboprop.gateway.runners.pod.kind;
