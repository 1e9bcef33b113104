package turboprop.gateway.pod.spec;

import flyteidl.core.Secret;
import io.fabric8.kubernetes.api.model.PodSpec;
import java.util.List;
import java.util.Map;

/** A place where secrets are kept, and the way in which they get from there into a pod. */
interface SecretManager {
  /**
   * Adds to the spec whatever brings the secrets. Throws {@link IllegalArgumentException} for a
   * request that this manager cannot serve.
   *
   * @param secrets at least one, and none twice
   * @return annotations for the pod
   */
  Map<String, String> provide(PodSpec spec, List<Secret> secrets);
}
