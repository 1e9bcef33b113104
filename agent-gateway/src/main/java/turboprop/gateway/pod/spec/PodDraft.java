package turboprop.gateway.pod.spec;

import static java.util.Objects.requireNonNullElse;

import com.google.protobuf.Struct;
import com.google.protobuf.Value;
import flyteidl.core.DataLoadingConfig;
import flyteidl.core.K8sObjectMetadata;
import flyteidl.core.K8sPod;
import flyteidl.core.TaskNodeOverrides;
import flyteidl.core.TaskTemplate;
import io.fabric8.kubernetes.api.model.Container;
import io.fabric8.kubernetes.api.model.ContainerBuilder;
import io.fabric8.kubernetes.api.model.ContainerPortBuilder;
import io.fabric8.kubernetes.api.model.EnvVar;
import io.fabric8.kubernetes.api.model.PodSpec;
import java.util.List;
import java.util.function.BiConsumer;
import java.util.stream.Stream;
import turboprop.gateway.core.task.Attempt;

/** A task's pod before the platform adds to it. Its spec is a copy, which is changed in place. */
record PodDraft(
    PodSpec spec, String primaryName, K8sObjectMetadata metadata, DataLoadingConfig data) {
  private static final String PRIMARY_NAME = "primary_container_name";

  /** Throws {@link IllegalArgumentException} for a task that describes no usable pod. */
  static PodDraft of(Attempt attempt) {
    PodDraft own = ofTask(attempt);
    TaskNodeOverrides overrides = attempt.launch().getOverrides();
    PodDraft draft =
        overrides.getPodTemplate().hasPodSpec() ? own.replacedBy(overrides.getPodTemplate()) : own;
    Container primary = draft.primary();
    if (!overrides.getContainerImage().isEmpty()) {
      primary.setImage(overrides.getContainerImage());
    }
    return draft;
  }

  Container primary() {
    return containers().stream()
        .filter(container -> primaryName.equals(container.getName()))
        .findFirst()
        .orElseThrow(
            () ->
                new IllegalArgumentException(
                    "its pod has no container named '%s', the primary one".formatted(primaryName)));
  }

  List<Container> containers() {
    return containers(spec);
  }

  static List<Container> containers(PodSpec spec) {
    return Stream.concat(spec.getInitContainers().stream(), spec.getContainers().stream()).toList();
  }

  private static PodDraft ofTask(Attempt attempt) {
    TaskTemplate task = attempt.template();
    if (task.hasK8SPod()) {
      K8sPod pod = task.getK8SPod();
      String name = task.getConfigOrDefault(PRIMARY_NAME, pod.getPrimaryContainerName());
      return new PodDraft(
          PodJson.podSpec(pod.getPodSpec()),
          required(name),
          pod.getMetadata(),
          pod.getDataConfig());
    }
    if (task.getType().equals("sidecar") && task.getCustom().getFieldsCount() > 0) {
      return ofOldSidecar(task);
    }
    var spec = new PodSpec();
    spec.getContainers().add(container(PodMetadata.plain(attempt.name()), task.getContainer()));
    return new PodDraft(
        spec,
        PodMetadata.plain(attempt.name()),
        K8sObjectMetadata.getDefaultInstance(),
        task.getContainer().getDataConfig());
  }

  /** Version 0 wraps the spec, with the primary's name and the metadata. Version 1 is the spec. */
  private static PodDraft ofOldSidecar(TaskTemplate task) {
    Struct custom = task.getCustom();
    DataLoadingConfig none = DataLoadingConfig.getDefaultInstance();
    K8sObjectMetadata.Builder metadata = K8sObjectMetadata.newBuilder();
    if (task.getTaskTypeVersion() > 0) {
      String name = required(task.getConfigOrDefault(PRIMARY_NAME, ""));
      return new PodDraft(PodJson.podSpec(custom), name, metadata.build(), none);
    }
    texts(field(custom, "labels"), metadata::putLabels);
    texts(field(custom, "annotations"), metadata::putAnnotations);
    return new PodDraft(
        PodJson.podSpec(field(custom, "podSpec", "pod_spec").getStructValue()),
        required(field(custom, "primaryContainerName", PRIMARY_NAME).getStringValue()),
        metadata.build(),
        none);
  }

  /** A replacement that does not say what to run still runs the task. */
  private PodDraft replacedBy(K8sPod pod) {
    String name =
        pod.getPrimaryContainerName().isEmpty() ? primaryName : pod.getPrimaryContainerName();
    K8sObjectMetadata both = metadata.toBuilder().mergeFrom(pod.getMetadata()).build();
    var draft = new PodDraft(PodJson.podSpec(pod.getPodSpec()), name, both, data);
    Container replacement = draft.primary();
    if (requireNonNullElse(replacement.getImage(), "").isEmpty()) {
      replacement.setImage(primary().getImage());
    }
    if (replacement.getCommand().isEmpty() && replacement.getArgs().isEmpty()) {
      replacement.setCommand(primary().getCommand());
      replacement.setArgs(primary().getArgs());
    }
    return draft;
  }

  private static Container container(String name, flyteidl.core.Container own) {
    var container =
        new ContainerBuilder()
            .withName(name)
            .withImage(own.getImage().isEmpty() ? null : own.getImage())
            .withCommand(own.getCommandList())
            .withArgs(own.getArgsList())
            .withResources(ResourceRules.requirements(own.getResources()));
    own.getEnvList()
        .forEach(pair -> container.addToEnv(new EnvVar(pair.getKey(), pair.getValue(), null)));
    own.getPortsList()
        .forEach(
            port ->
                container.addToPorts(
                    new ContainerPortBuilder()
                        .withContainerPort(port.getContainerPort())
                        .withName(port.getName().isEmpty() ? null : port.getName())
                        .build()));
    return container.build();
  }

  private static String required(String primaryName) {
    if (primaryName.isEmpty()) {
      throw new IllegalArgumentException("its config has no " + PRIMARY_NAME);
    }
    return primaryName;
  }

  private static Value field(Struct struct, String... spellings) {
    return Stream.of(spellings)
        .filter(struct::containsFields)
        .map(struct::getFieldsOrThrow)
        .findFirst()
        .orElse(Value.getDefaultInstance());
  }

  private static void texts(Value map, BiConsumer<String, String> put) {
    map.getStructValue()
        .getFieldsMap()
        .forEach((key, value) -> put.accept(key, value.getStringValue()));
  }
}
