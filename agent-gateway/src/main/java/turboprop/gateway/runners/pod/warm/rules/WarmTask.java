package turboprop.gateway.runners.pod.warm.rules;

import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.toSet;

import flyteidl.core.KeyValuePair;
import io.fabric8.kubernetes.api.model.Container;
import io.fabric8.kubernetes.api.model.EnvVar;
import io.fabric8.kubernetes.api.model.ObjectFieldSelector;
import io.fabric8.kubernetes.api.model.ObjectMeta;
import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.api.model.PodBuilder;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import turboprop.gateway.core.task.Attempt;
import turboprop.gateway.pod.spec.PodMetadata;

/**
 * Splits the pod that an attempt would have to itself in two: the command line and variables that
 * are the attempt's own, and the rest. Attempts share a pool if the rest is equal, so any part of a
 * pod that this class does not know of keeps them apart.
 */
public final class WarmTask {
  private static final String CONTAINER = "primary";

  private static final Set<String> ATTEMPT_KEYS =
      Set.of(
          "execution-id",
          "workflow-name",
          "node-id",
          "task-name",
          PodMetadata.EXECUTION,
          PodMetadata.ATTEMPT,
          WarmSettings.LABEL);

  private static final Pattern ATTEMPT_VARIABLE =
      Pattern.compile(
          "FLYTE_INTERNAL_(EXECUTION|TASK)_.*|FLYTE_ATTEMPT_NUMBER|FLYTE_EXECUTION_URL"
              + "|FLYTE_K8S_ARRAY_INDEX|BATCH_JOB_ARRAY_INDEX_VAR_NAME");

  /** The container runtime, Python or flytekit reads these as it starts, so they are the pod's. */
  private static final Pattern READ_AT_START =
      Pattern.compile(
          "PATH|HOME|TZ|LANG|(PYTHON|LD_|LC_|NVIDIA_|FLYTE_(SDK|AWS|GCP|AZURE)_|FSSPEC_).*"
              + "|(AWS|AZURE|GOOGLE|GCE|GCSFS)_.*|STORAGE_EMULATOR_HOST|NO_GCE_CHECK");

  private static final Pattern METADATA_FIELD =
      Pattern.compile("metadata\\.(?:labels|annotations)\\['(.*)']");

  private WarmTask() {}

  public static List<String> arguments(Pod pod) {
    return Stream.concat(task(pod).getCommand().stream(), task(pod).getArgs().stream()).toList();
  }

  /** In the pod's order. The worker expands {@code $(NAME)} in them, as the kubelet would. */
  public static Map<String, String> variables(Attempt attempt, Pod pod) {
    Set<String> ofExecution =
        attempt.settings().getEnvsList().stream().map(KeyValuePair::getKey).collect(toSet());
    Map<String, String> own = new LinkedHashMap<>();
    for (EnvVar variable : task(pod).getEnv()) {
      String name = requireNonNullElse(variable.getName(), "");
      String value = requireNonNullElse(variable.getValue(), "");
      if (variable.getValueFrom() != null) {
        attemptKey(variable.getValueFrom().getFieldRef())
            .ifPresent(key -> own.put(name, metadata(pod, key).replace("$", "$$")));
      } else if (ATTEMPT_VARIABLE.matcher(name).matches()
          || mentions(value, own.keySet())
          || (ofExecution.contains(name) && !READ_AT_START.matcher(name).matches())) {
        own.put(name, value);
      }
    }
    // Only the API server can say what is wrong with a variable that no process can have.
    own.entrySet()
        .removeIf(it -> !it.getKey().matches("[^=\\x00]+") || it.getValue().contains("\0"));
    return own;
  }

  /** The pod without anything that tells one attempt from another. It has no name or command. */
  public static Pod shared(Attempt attempt, Pod own) {
    Set<String> ownVariables = variables(attempt, own).keySet();
    Pod pod = new PodBuilder(own).build();
    Container task = task(pod);
    task.setCommand(List.of());
    task.setArgs(List.of());
    task.getEnv().removeIf(variable -> ownVariables.contains(variable.getName()));
    if (task.getName().equals(PodMetadata.plain(attempt.name()))) {
      task.setName(CONTAINER);
    }
    ObjectMeta metadata = pod.getMetadata();
    metadata.setName(null);
    metadata.getLabels().keySet().removeAll(ATTEMPT_KEYS);
    metadata.getAnnotations().keySet().removeAll(ATTEMPT_KEYS);
    metadata.getAnnotations().put(PodMetadata.PRIMARY, task.getName());
    return pod;
  }

  /** The label or annotation that the field names, if attempts of one pool differ in it. */
  static Optional<String> attemptKey(@Nullable ObjectFieldSelector field) {
    return Optional.ofNullable(field)
        .map(ObjectFieldSelector::getFieldPath)
        .map(METADATA_FIELD::matcher)
        .filter(Matcher::matches)
        .map(match -> match.group(1))
        .filter(ATTEMPT_KEYS::contains);
  }

  static boolean mentions(@Nullable String text, Set<String> variables) {
    return text != null && variables.stream().anyMatch(name -> text.contains("$(" + name + ")"));
  }

  private static String metadata(Pod pod, String key) {
    String annotation = PodMetadata.annotation(pod, key).orElse("");
    return pod.getMetadata().getLabels().getOrDefault(key, annotation);
  }

  private static Container task(Pod pod) {
    return pod.getSpec().getContainers().get(0);
  }
}
