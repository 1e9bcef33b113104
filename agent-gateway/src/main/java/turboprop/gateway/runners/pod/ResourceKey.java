package turboprop.gateway.runners.pod;

import io.fabric8.kubernetes.api.model.HasMetadata;
import turboprop.gateway.core.task.Attempt;
import turboprop.gateway.pod.spec.PodMetadata;

record ResourceKey(String namespace, String name) {
  static ResourceKey of(Attempt attempt) {
    return new ResourceKey(PodMetadata.namespace(attempt), PodMetadata.podName(attempt));
  }

  static ResourceKey of(HasMetadata resource) {
    return new ResourceKey(resource.getMetadata().getNamespace(), resource.getMetadata().getName());
  }

  @Override
  public String toString() {
    return namespace + "/" + name;
  }
}
