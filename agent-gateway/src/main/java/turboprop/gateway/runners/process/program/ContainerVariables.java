package turboprop.gateway.runners.process.program;

import static java.util.Objects.requireNonNullElse;

import flyteidl.core.KeyValuePair;
import io.fabric8.kubernetes.api.model.Container;
import io.fabric8.kubernetes.api.model.EnvFromSource;
import io.fabric8.kubernetes.api.model.EnvVar;
import java.io.IOException;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Works out a container's own variables as a kubelet does. */
public final class ContainerVariables {
  private static final Pattern REFERENCE = Pattern.compile("\\$\\(([^()]+)\\)");

  private ContainerVariables() {}

  public static List<KeyValuePair> of(Container container, SecretFiles secrets) throws IOException {
    Map<String, String> values = new LinkedHashMap<>();
    for (EnvFromSource source : container.getEnvFrom()) {
      if (source.getSecretRef() != null) {
        String prefix = requireNonNullElse(source.getPrefix(), "");
        secrets
            .values(source.getSecretRef())
            .forEach((key, text) -> values.put(prefix + key, text));
      }
    }
    for (EnvVar variable : container.getEnv()) {
      String name = requireNonNullElse(variable.getName(), "");
      if (variable.getValueFrom() == null) {
        values.put(name, expanded(requireNonNullElse(variable.getValue(), ""), values));
      } else if (variable.getValueFrom().getSecretKeyRef() != null) {
        secrets
            .value(variable.getValueFrom().getSecretKeyRef())
            .ifPresent(text -> values.put(name, text));
      }
    }
    // They are in the task's environment already.
    values.remove(TaskProgram.RUNTIME_PACKAGES);
    return values.entrySet().stream()
        .map(each -> KeyValuePair.newBuilder().setKey(each.getKey()).setValue(each.getValue()))
        .map(KeyValuePair.Builder::build)
        .toList();
  }

  /** {@code $(NAME)} stands for an earlier variable, and stays as it is if there is none. */
  private static String expanded(String text, Map<String, String> earlier) {
    return REFERENCE
        .matcher(text)
        .replaceAll(
            match -> Matcher.quoteReplacement(earlier.getOrDefault(match.group(1), match.group())));
  }
}
