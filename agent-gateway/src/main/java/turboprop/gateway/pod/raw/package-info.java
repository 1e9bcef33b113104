/**
 * The program that fills and collects a raw container's folders. It runs inside the task's pod, as
 * the task's identity, and uses nothing of Quarkus, Kafka, the database or Kubernetes.
 */
package turboprop.gateway.pod.raw;
