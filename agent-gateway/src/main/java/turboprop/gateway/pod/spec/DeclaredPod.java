package turboprop.gateway.pod.spec;

import io.fabric8.kubernetes.api.model.Container;
import io.fabric8.kubernetes.api.model.PodSpec;
import io.fabric8.kubernetes.api.model.Quantity;
import java.math.BigDecimal;
import java.util.Map;
import java.util.Optional;
import turboprop.gateway.core.task.Attempt;

/** The pod that a task and its node's overrides ask for, before the platform adds anything. */
public record DeclaredPod(PodSpec spec, Container primary, boolean isRawContainer) {
  /** The name of the resource, however the task spells it. */
  public static final String GPU = "nvidia.com/gpu";

  /** Throws {@link IllegalArgumentException} for a task that describes no usable pod. */
  public static DeclaredPod of(Attempt attempt) {
    PodDraft draft = PodDraft.of(attempt);
    new ResourceRules(GPU, Map.of()).override(draft, attempt);
    return new DeclaredPod(draft.spec(), draft.primary(), draft.data().getEnabled());
  }

  public Optional<BigDecimal> limit(String resource) {
    return amount(primary.getResources().getLimits(), resource);
  }

  /** As in Kubernetes, a limit alone is also the request. A request is never above the limit. */
  public Optional<BigDecimal> request(String resource) {
    return amount(primary.getResources().getRequests(), resource)
        .map(request -> request.min(limit(resource).orElse(request)))
        .or(() -> limit(resource));
  }

  /** Zero means none. */
  private static Optional<BigDecimal> amount(Map<String, Quantity> entries, String resource) {
    return Optional.ofNullable(entries.get(resource))
        .map(ResourceRules::amount)
        .filter(amount -> amount.signum() > 0);
  }
}
