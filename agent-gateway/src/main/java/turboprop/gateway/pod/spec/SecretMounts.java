package turboprop.gateway.pod.spec;

import flyteidl.core.Secret;
import io.fabric8.kubernetes.api.model.EnvVar;
import io.fabric8.kubernetes.api.model.EnvVarBuilder;
import io.fabric8.kubernetes.api.model.KeyToPath;
import io.fabric8.kubernetes.api.model.PodSpec;
import io.fabric8.kubernetes.api.model.VolumeBuilder;
import io.fabric8.kubernetes.api.model.VolumeMount;
import io.fabric8.kubernetes.api.model.VolumeMountBuilder;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;

/**
 * Gives containers the secrets that their task asks for, as references that the kubelet resolves.
 * The gateway never reads a secret.
 *
 * @param optional whether a task starts without a secret that is missing. Otherwise the kubelet
 *     holds the pod back, and says which it is
 */
record SecretMounts(boolean optional) {
  private static final String VARIABLE_PREFIX = "_FSEC_";
  private static final String FOLDER = "/etc/flyte/secrets";

  void apply(PodSpec spec, List<Secret> secrets) {
    if (secrets.isEmpty()) {
      return;
    }
    List<EnvVar> variables = new ArrayList<>();
    variables.add(new EnvVar("FLYTE_SECRETS_ENV_PREFIX", VARIABLE_PREFIX, null));
    variables.add(new EnvVar("FLYTE_SECRETS_DEFAULT_DIR", FOLDER, null));
    Map<String, Map<String, String>> keysByGroupAndPath = new TreeMap<>();
    for (Secret secret : secrets) {
      if (secret.getGroup().isEmpty() || secret.getKey().isEmpty()) {
        throw new IllegalArgumentException(
            "a secret needs a group and a key, got '%s' and '%s'"
                .formatted(secret.getGroup(), secret.getKey()));
      }
      if (secret.getMountRequirement() == Secret.MountType.ENV_VAR) {
        String name = VARIABLE_PREFIX + secret.getGroup() + "_" + withinGroup(secret, "_");
        variables.add(reference(name.toUpperCase(Locale.ROOT), secret));
        ownVariable(secret).ifPresent(own -> variables.add(reference(own, secret)));
      } else {
        String path = withinGroup(secret, "/").toLowerCase(Locale.ROOT);
        keysByGroupAndPath
            .computeIfAbsent(secret.getGroup(), group -> new TreeMap<>())
            .put(path, secret.getKey());
        ownVariable(secret)
            .ifPresent(
                own ->
                    variables.add(new EnvVar(own, folder(secret.getGroup()) + "/" + path, null)));
      }
    }
    keysByGroupAndPath.forEach((group, keys) -> mount(spec, group, keys));
    PodDraft.containers(spec)
        .forEach(container -> variables.forEach(variable -> PodVariables.set(container, variable)));
  }

  private void mount(PodSpec spec, String group, Map<String, String> keysByPath) {
    String volume = PodMetadata.SECRET_VOLUME + spec.getVolumes().size();
    List<KeyToPath> items =
        keysByPath.entrySet().stream()
            .map(item -> new KeyToPath(item.getValue(), null, item.getKey()))
            .toList();
    spec.getVolumes()
        .add(
            new VolumeBuilder()
                .withName(volume)
                .withNewSecret()
                .withSecretName(group)
                .withItems(items)
                .withOptional(optional)
                .endSecret()
                .build());
    VolumeMount mount =
        new VolumeMountBuilder()
            .withName(volume)
            .withMountPath(folder(group))
            .withReadOnly(true)
            .build();
    PodDraft.containers(spec).forEach(container -> container.getVolumeMounts().add(mount));
  }

  private EnvVar reference(String name, Secret secret) {
    return new EnvVarBuilder()
        .withName(name)
        .withNewValueFrom()
        .withNewSecretKeyRef(secret.getKey(), secret.getGroup(), optional)
        .endValueFrom()
        .build();
  }

  private static String withinGroup(Secret secret, String separator) {
    String version = secret.getGroupVersion();
    return version.isEmpty() ? secret.getKey() : version + separator + secret.getKey();
  }

  private static Optional<String> ownVariable(Secret secret) {
    return Optional.of(secret.getEnvVar()).filter(name -> !name.isEmpty());
  }

  private static String folder(String group) {
    return FOLDER + "/" + group.toLowerCase(Locale.ROOT);
  }
}
