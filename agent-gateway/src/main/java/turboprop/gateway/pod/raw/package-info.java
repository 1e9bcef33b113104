/**
 * The program that fills and collects a raw container's folders. It runs inside the task's pod, as
 * the task's identity, and uses no runner and nothing of Quarkus, Kafka, the database or
 * Kubernetes. Pod manifests name {@code Helper} and may run it from an older image, so that name is
 * fixed.
 */
package turboprop.gateway.pod.raw;
