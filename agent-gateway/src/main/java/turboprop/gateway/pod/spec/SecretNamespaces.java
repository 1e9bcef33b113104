package turboprop.gateway.pod.spec;

import io.fabric8.kubernetes.api.model.LabelSelector;
import io.fabric8.kubernetes.api.model.LabelSelectorRequirement;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import turboprop.runtime.config.Configuration;
import turboprop.runtime.config.Section;

/** The namespaces whose pods may have secrets, by their labels. */
public record SecretNamespaces(LabelSelector selector) {
  private static final List<String> OPERATORS = List.of("In", "NotIn", "Exists", "DoesNotExist");

  /** Empty if all may. */
  public static Optional<SecretNamespaces> read(Configuration configuration) {
    Section section = configuration.section("webhook.namespaceSelector");
    Optional<LabelSelector> selector = PodJson.read(section, LabelSelector.class);
    if (selector.stream()
        .flatMap(it -> it.getMatchExpressions().stream())
        .anyMatch(it -> it.getKey() == null || !OPERATORS.contains("" + it.getOperator()))) {
      throw section.invalid("each expression needs a key, and one of the operators " + OPERATORS);
    }
    return selector.map(SecretNamespaces::new);
  }

  public boolean includes(Map<String, String> labels) {
    return labels.entrySet().containsAll(selector.getMatchLabels().entrySet())
        && selector.getMatchExpressions().stream().allMatch(it -> holds(it, labels));
  }

  private static boolean holds(LabelSelectorRequirement expression, Map<String, String> labels) {
    String value = labels.get(expression.getKey());
    boolean listed = value != null && expression.getValues().contains(value);
    return switch (expression.getOperator()) {
      case "In" -> listed;
      case "NotIn" -> !listed;
      case "Exists" -> value != null;
      default -> value == null;
    };
  }
}
