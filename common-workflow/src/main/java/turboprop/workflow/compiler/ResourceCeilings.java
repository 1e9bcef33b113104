package turboprop.workflow.compiler;

import flyteidl.core.Resources.ResourceName;
import java.util.Map;
import java.util.Optional;

/** The most that the platform lets a container ask for. An unlisted resource has no limit. */
public record ResourceCeilings(Map<ResourceName, Quantity> ceilings) {
  public static final ResourceCeilings NONE = new ResourceCeilings(Map.of());

  public ResourceCeilings {
    ceilings = Map.copyOf(ceilings);
  }

  public Optional<Quantity> of(ResourceName resource) {
    return Optional.ofNullable(ceilings.get(resource));
  }
}
