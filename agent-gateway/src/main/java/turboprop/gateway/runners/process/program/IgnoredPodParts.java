package turboprop.gateway.runners.process.program;

import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import io.fabric8.kubernetes.api.model.Container;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import turboprop.gateway.core.task.Attempt;
import turboprop.gateway.pod.spec.DeclaredPod;

/** Names all that a task's pod template says and a process cannot honour. */
public final class IgnoredPodParts {
  private static final Set<String> HONOURED_IN_POD = Set.of("containers");
  private static final Set<String> HONOURED_IN_CONTAINER =
      Set.of("name", "image", "command", "args", "env", "envFrom", "resources");
  private static final Set<String> KNOWN_RESOURCES =
      Set.of("cpu", "memory", "ephemeral-storage", DeclaredPod.GPU);

  /** Loaded only once a task has a pod template. */
  private static final class Json {
    static final ObjectMapper MAPPER = new ObjectMapper();
  }

  private IgnoredPodParts() {}

  public static Optional<String> note(Attempt attempt, DeclaredPod pod) {
    List<String> parts = new ArrayList<>();
    String template = attempt.template().getMetadata().getPodTemplateName();
    if (!template.isEmpty()) {
      parts.add("the PodTemplate named '" + template + "'");
    }
    if (!attempt.template().hasContainer()
        || attempt.launch().getOverrides().getPodTemplate().hasPodSpec()) {
      parts.addAll(fields(pod.spec(), HONOURED_IN_POD));
      parts.addAll(fields(pod.primary(), HONOURED_IN_CONTAINER));
      parts.addAll(variables(pod.primary()));
      parts.addAll(resources(pod.primary()));
    }
    parts.addAll(extras(attempt, pod));
    return parts.isEmpty()
        ? Optional.empty()
        : Optional.of(
            "A process cannot honour these parts of the task's pod: %s."
                .formatted(String.join(", ", parts)));
  }

  /** What a task asks of its pod outside the spec. */
  private static List<String> extras(Attempt attempt, DeclaredPod pod) {
    var overrides = attempt.launch().getOverrides();
    var metadata =
        attempt.template().getK8SPod().getMetadata().toBuilder()
            .mergeFrom(overrides.getPodTemplate().getMetadata());
    var extended =
        attempt.template().getExtendedResources().toBuilder()
            .mergeFrom(overrides.getExtendedResources());
    return Stream.of(
            Map.entry("labels", metadata.getLabelsCount() > 0),
            Map.entry("annotations", metadata.getAnnotationsCount() > 0),
            Map.entry("the kind of accelerator", extended.hasGpuAccelerator()),
            Map.entry("the limit on ephemeral storage", pod.limit("ephemeral-storage").isPresent()))
        .filter(Map.Entry::getValue)
        .map(Map.Entry::getKey)
        .toList();
  }

  private static List<String> fields(Object model, Set<String> honoured) {
    List<String> names = new ArrayList<>();
    JsonNode tree = Json.MAPPER.valueToTree(model);
    tree.fieldNames().forEachRemaining(names::add);
    names.removeAll(honoured);
    return names;
  }

  /** The variables that a process cannot get. It gets only those that come from a Secret. */
  private static List<String> variables(Container container) {
    Stream<String> single =
        container.getEnv().stream()
            .filter(variable -> variable.getValueFrom() != null)
            .filter(variable -> variable.getValueFrom().getSecretKeyRef() == null)
            .map(
                variable ->
                    "the variable %s (%s)"
                        .formatted(
                            variable.getName(),
                            String.join(", ", fields(variable.getValueFrom(), Set.of()))));
    Stream<String> whole =
        container.getEnvFrom().stream()
            .filter(source -> source.getConfigMapRef() != null)
            .map(source -> requireNonNullElse(source.getConfigMapRef().getName(), ""))
            .map(name -> "the variables of the ConfigMap '" + name + "'");
    return Stream.concat(single, whole).toList();
  }

  private static List<String> resources(Container container) {
    return Stream.of(container.getResources().getRequests(), container.getResources().getLimits())
        .flatMap(entries -> entries.keySet().stream())
        .filter(name -> !KNOWN_RESOURCES.contains(name))
        .distinct()
        .map(name -> "the resource " + name)
        .toList();
  }
}
