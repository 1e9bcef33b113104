package turboprop.gateway.pod.spec;

import io.fabric8.kubernetes.api.model.Container;
import io.fabric8.kubernetes.api.model.EnvFromSource;
import io.fabric8.kubernetes.api.model.EnvFromSourceBuilder;
import io.fabric8.kubernetes.api.model.EnvVar;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import turboprop.gateway.core.task.Attempt;
import turboprop.gateway.core.task.TaskEnvironment;
import turboprop.gateway.core.task.TaskSignIn;
import turboprop.runtime.config.Section;

/** The variables that the platform adds to a container. The inherited ones are the gateway's. */
record PodVariables(
    TaskEnvironment common,
    Map<String, String> inherited,
    List<String> configMaps,
    List<String> secrets) {

  static PodVariables read(
      Section k8s, TaskEnvironment common, Map<String, String> gatewayEnvironment) {
    Map<String, String> inherited = new LinkedHashMap<>();
    k8s.stringMap("default-env-vars-from-env")
        .forEach(
            (name, source) -> inherited.put(name, gatewayEnvironment.getOrDefault(source, "")));
    return new PodVariables(
        common,
        inherited,
        k8s.strings("default-env-from-configmaps"),
        k8s.strings("default-env-from-secrets"));
  }

  void apply(Container container, Attempt attempt) {
    common
        .of(attempt, List.of())
        .forEach((name, value) -> set(container, new EnvVar(name, value, null)));
    inherited.forEach((name, value) -> set(container, new EnvVar(name, value, null)));
    List<EnvFromSource> sources = container.getEnvFrom();
    configMaps.forEach(
        name -> sources.add(new EnvFromSourceBuilder().withNewConfigMapRef(name, true).build()));
    secrets.forEach(
        name -> sources.add(new EnvFromSourceBuilder().withNewSecretRef(name, true).build()));
  }

  /** Call it once the pod has all its other variables. A raw container does not run flytekit. */
  static void addSignIn(PodDraft draft, Attempt attempt) {
    if (draft.data().getEnabled()) {
      return;
    }
    Container container = draft.primary();
    List<String> others =
        container.getEnv().stream().map(EnvVar::getName).filter(Objects::nonNull).toList();
    TaskSignIn.variables(attempt, others)
        .forEach((name, value) -> set(container, new EnvVar(name, value, null)));
  }

  static void set(Container container, EnvVar variable) {
    container.getEnv().removeIf(earlier -> variable.getName().equals(earlier.getName()));
    container.getEnv().add(variable);
  }

  /** Leaves out the values, which may be private. */
  @Override
  public String toString() {
    return "Variables" + inherited.keySet();
  }
}
