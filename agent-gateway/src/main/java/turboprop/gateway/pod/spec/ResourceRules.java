package turboprop.gateway.pod.spec;

import static java.util.Objects.requireNonNullElse;

import flyteidl.admin.TaskResourceSpec;
import flyteidl.core.Resources;
import io.fabric8.kubernetes.api.model.Container;
import io.fabric8.kubernetes.api.model.Quantity;
import io.fabric8.kubernetes.api.model.ResourceRequirements;
import java.math.BigDecimal;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.regex.Pattern;
import turboprop.gateway.core.task.Attempt;
import turboprop.runtime.config.Section;

/**
 * Settles each container's requests and limits.
 *
 * @param gpu the resource's name in this cluster
 * @param lastDefaults for an execution whose own settings have no default
 */
record ResourceRules(String gpu, Map<String, Quantity> lastDefaults) {
  /** What flytekit calls a GPU in a pod template, whatever the cluster calls it. */
  private static final String ANY_GPU = "gpu";

  private static final String EPHEMERAL = "ephemeral-storage";
  private static final Pattern QUANTITY =
      Pattern.compile(
          "(\\d{1,30}(\\.\\d{0,30})?|\\.\\d{1,30})([numkMGTPE]|[KMGTPE]i|[eE][+-]?\\d\\d?)?");

  static ResourceRules read(Section k8s) {
    Map<String, Quantity> defaults = new TreeMap<>();
    k8s.value("default-cpus", ResourceRules::quantity).ifPresent(cpu -> defaults.put("cpu", cpu));
    k8s.value("default-memory", ResourceRules::quantity)
        .ifPresent(size -> defaults.put("memory", size));
    return new ResourceRules(k8s.string("gpu-resource-name", "nvidia.com/gpu"), defaults);
  }

  static Quantity quantity(String text) {
    return new Quantity(checked(text));
  }

  static String checked(String text) {
    if (!QUANTITY.matcher(text.strip()).matches()) {
      throw new IllegalArgumentException(
          "'%.100s' is not a quantity such as 2, 500m or 1Gi".formatted(text));
    }
    return text.strip();
  }

  static ResourceRequirements requirements(Resources resources) {
    var requirements = new ResourceRequirements();
    requirements.setRequests(entries(resources.getRequestsList()));
    requirements.setLimits(entries(resources.getLimitsList()));
    return requirements;
  }

  /** Gives GPUs the cluster's name, so that entries from all sources can be matched. */
  void rename(Container container) {
    ResourceRequirements own =
        requireNonNullElse(container.getResources(), new ResourceRequirements());
    own.setRequests(renamed(own.getRequests()));
    own.setLimits(renamed(own.getLimits()));
    container.setResources(own);
  }

  /** Lays the node's overrides over what the primary container asks for. */
  void override(PodDraft draft, Attempt attempt) {
    draft.containers().forEach(this::rename);
    Container primary = draft.primary();
    ResourceRequirements override = requirements(attempt.launch().getOverrides().getResources());
    primary.getResources().getRequests().putAll(renamed(override.getRequests()));
    primary.getResources().getLimits().putAll(renamed(override.getLimits()));
  }

  void apply(PodDraft draft, Attempt attempt) {
    Map<String, Quantity> ceilings = entries(attempt.settings().getTaskResources().getLimits());
    Map<String, Quantity> defaults = new TreeMap<>(lastDefaults);
    defaults.putAll(entries(attempt.settings().getTaskResources().getDefaults()));
    override(draft, attempt);
    for (Container container : draft.containers()) {
      boolean isPrimary = draft.primaryName().equals(container.getName());
      settle(container.getResources(), isPrimary ? defaults : Map.of(), ceilings);
    }
  }

  private static void settle(
      ResourceRequirements own, Map<String, Quantity> defaults, Map<String, Quantity> ceilings) {
    Map<String, Quantity> wanted = new TreeMap<>(defaults);
    wanted.putAll(own.getLimits());
    wanted.putAll(own.getRequests());
    wanted.forEach(
        (name, request) -> {
          Quantity asked = own.getLimits().getOrDefault(name, request);
          Quantity limit = least(asked, ceilings.getOrDefault(name, asked));
          own.getLimits().put(name, limit);
          own.getRequests().put(name, least(request, limit));
        });
  }

  private static Quantity least(Quantity one, Quantity other) {
    return amount(one).compareTo(amount(other)) <= 0 ? one : other;
  }

  static BigDecimal amount(Quantity quantity) {
    return quantity(quantity.toString()).getNumericalAmount();
  }

  private Map<String, Quantity> renamed(Map<String, Quantity> entries) {
    Map<String, Quantity> result = new TreeMap<>();
    entries.forEach((name, value) -> result.put(name.equals(ANY_GPU) ? gpu : name, value));
    return result;
  }

  private static Map<String, Quantity> entries(List<Resources.ResourceEntry> entries) {
    Map<String, Quantity> result = new TreeMap<>();
    for (Resources.ResourceEntry entry : entries) {
      switch (entry.getName()) {
        case CPU -> result.put("cpu", quantity(entry.getValue()));
        case MEMORY -> result.put("memory", quantity(entry.getValue()));
        case GPU -> result.put(ANY_GPU, quantity(entry.getValue()));
        case EPHEMERAL_STORAGE -> result.put(EPHEMERAL, quantity(entry.getValue()));
        case STORAGE, UNKNOWN, UNRECOGNIZED -> {} // A container has no such resource.
      }
    }
    return result;
  }

  /** In the platform's settings, zero means that there is no default, or no limit. */
  private Map<String, Quantity> entries(TaskResourceSpec spec) {
    Map<String, Quantity> result = new TreeMap<>();
    Map.of(
            "cpu",
            spec.getCpu(),
            "memory",
            spec.getMemory(),
            gpu,
            spec.getGpu(),
            EPHEMERAL,
            spec.getEphemeralStorage())
        .forEach(
            (name, text) -> {
              if (!text.isEmpty() && amount(quantity(text)).signum() > 0) {
                result.put(name, quantity(text));
              }
            });
    return result;
  }
}
