package turboprop.workflow.compiler;

import flyteidl.core.Resources;
import flyteidl.core.Resources.ResourceEntry;
import flyteidl.core.Resources.ResourceName;
import java.util.EnumMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.function.Consumer;

/** Checks one container's requests and limits, against each other and against the platform's. */
record ResourceChecks(ResourceCeilings ceilings, Consumer<String> problems) {
  void check(Resources resources) {
    Map<ResourceName, Quantity> requests = read("request", resources.getRequestsList());
    Map<ResourceName, Quantity> limits = read("limit", resources.getLimitsList());
    requests.forEach(
        (resource, request) -> {
          Quantity limit = limits.getOrDefault(resource, request);
          if (resource == ResourceName.GPU && !request.equals(limit)) {
            problems.accept("the gpu request %s must equal its limit %s".formatted(request, limit));
          } else if (request.exceeds(limit)) {
            problems.accept(
                "the %s request %s is above its limit %s"
                    .formatted(name(resource), request, limit));
          }
        });
  }

  private Map<ResourceName, Quantity> read(String kind, List<ResourceEntry> entries) {
    Map<ResourceName, Quantity> quantities = new EnumMap<>(ResourceName.class);
    for (ResourceEntry entry : entries) {
      ResourceName resource = entry.getName();
      String subject = "the %s %s".formatted(name(resource), kind);
      Quantity quantity;
      try {
        quantity = Quantity.parse(entry.getValue());
      } catch (IllegalArgumentException e) {
        problems.accept(subject + " " + e.getMessage());
        continue;
      }
      if (quantities.put(resource, quantity) != null) {
        problems.accept(subject + " is listed twice");
      }
      if (resource == ResourceName.GPU && !quantity.isWhole()) {
        problems.accept("%s %s is not a whole number".formatted(subject, quantity));
      }
      Quantity ceiling = ceilings.of(resource).orElse(quantity);
      if (quantity.exceeds(ceiling)) {
        problems.accept(
            "%s %s is above the platform's limit %s".formatted(subject, quantity, ceiling));
      }
    }
    return quantities;
  }

  private static String name(ResourceName resource) {
    return resource.name().toLowerCase(Locale.ROOT).replace('_', '-');
  }
}
