package turboprop.gateway.pod;

import io.fabric8.kubernetes.api.model.Pod;
import turboprop.gateway.pod.spec.Marks;
import turboprop.gateway.task.Attempt;

record PodKey(String namespace, String name) {
  static PodKey of(Attempt attempt) {
    return new PodKey(Marks.namespace(attempt), Marks.podName(attempt));
  }

  static PodKey of(Pod pod) {
    return new PodKey(pod.getMetadata().getNamespace(), pod.getMetadata().getName());
  }

  @Override
  public String toString() {
    return namespace + "/" + name;
  }
}
