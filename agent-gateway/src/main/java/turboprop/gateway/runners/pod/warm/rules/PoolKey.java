package turboprop.gateway.runners.pod.warm.rules;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import flyteidl.core.WorkflowExecutionIdentifier;
import io.fabric8.kubernetes.api.model.Pod;
import java.util.UUID;
import turboprop.gateway.core.task.Attempt;

/**
 * What attempts must have in common to share a pod. Keys are compared whole, and never by a hash.
 *
 * @param pod from {@link WarmTask#shared}, which nothing may change
 */
public record PoolKey(String project, String domain, Pod pod) {

  public static PoolKey of(Attempt attempt, Pod own) {
    WorkflowExecutionIdentifier execution = attempt.execution().getId();
    return new PoolKey(
        execution.getProject(), execution.getDomain(), WarmTask.shared(attempt, own));
  }

  /** A name for people, which all replicas arrive at. */
  public String id() {
    byte[] all = String.join("/", project, domain, pod.toString()).getBytes(UTF_8);
    return UUID.nameUUIDFromBytes(all).toString().substring(0, 8);
  }

  public String namespace() {
    return pod.getMetadata().getNamespace();
  }

  public String image() {
    return requireNonNullElse(pod.getSpec().getContainers().get(0).getImage(), "");
  }

  /** Leaves out the pod, whose variables may be private. */
  @Override
  public String toString() {
    return id();
  }
}
