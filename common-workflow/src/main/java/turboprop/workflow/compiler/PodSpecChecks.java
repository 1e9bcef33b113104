package turboprop.workflow.compiler;

import com.google.protobuf.Struct;
import com.google.protobuf.Value;
import flyteidl.core.Resources;
import flyteidl.core.Resources.ResourceEntry;
import flyteidl.core.Resources.ResourceName;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeSet;
import java.util.function.Consumer;
import java.util.regex.Pattern;

/** Checks the containers of a Kubernetes pod spec, which arrives as JSON. */
final class PodSpecChecks {
  private static final Pattern DNS_LABEL = Pattern.compile("[a-z0-9]([a-z0-9-]{0,61}[a-z0-9])?");
  private static final Map<String, ResourceName> RESOURCES =
      Map.of(
          "cpu", ResourceName.CPU,
          "memory", ResourceName.MEMORY,
          "ephemeral-storage", ResourceName.EPHEMERAL_STORAGE,
          "nvidia.com/gpu", ResourceName.GPU);

  private PodSpecChecks() {}

  static void check(Struct podSpec, ResourceCeilings ceilings, Consumer<String> problems) {
    List<Value> containers =
        new ArrayList<>(field(podSpec, "containers").getListValue().getValuesList());
    if (containers.isEmpty()) {
      problems.accept("the pod spec has no list of containers");
    }
    containers.addAll(field(podSpec, "initContainers").getListValue().getValuesList());
    for (Value value : containers) {
      Struct container = value.getStructValue();
      String name = field(container, "name").getStringValue();
      Consumer<String> inContainer =
          problem -> problems.accept("container '%s': %s".formatted(name, problem));
      if (!DNS_LABEL.matcher(name).matches()) {
        inContainer.accept("the name must be 1 to 63 lower-case letters, digits and inner hyphens");
      }
      Struct resources = field(container, "resources").getStructValue();
      new ResourceChecks(ceilings, inContainer)
          .check(
              Resources.newBuilder()
                  .addAllRequests(entries(field(resources, "requests").getStructValue()))
                  .addAllLimits(entries(field(resources, "limits").getStructValue()))
                  .build());
    }
  }

  private static List<ResourceEntry> entries(Struct quantities) {
    List<ResourceEntry> entries = new ArrayList<>();
    for (String name : new TreeSet<>(quantities.getFieldsMap().keySet())) {
      ResourceName resource = RESOURCES.get(name);
      if (resource != null) {
        Value value = field(quantities, name);
        String text = value.hasNumberValue() ? "" + value.getNumberValue() : value.getStringValue();
        entries.add(ResourceEntry.newBuilder().setName(resource).setValue(text).build());
      }
    }
    return entries;
  }

  private static Value field(Struct object, String name) {
    return object.getFieldsOrDefault(name, Value.getDefaultInstance());
  }
}
