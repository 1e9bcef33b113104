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
import java.util.TreeMap;

/**
 * Kubernetes Secrets, as references that the kubelet resolves. The gateway never reads one.
 *
 * <p>A Secret has no versions, so a request's version changes neither its variable nor its file.
 * flytekit looks under the version if its caller passes one, so the value is there too.
 *
 * @param optional whether a task starts without a secret that is missing. Otherwise the kubelet
 *     holds the pod back, and says which it is
 */
record SecretMounts(boolean optional) implements SecretManager {

  @Override
  public Map<String, String> provide(PodSpec spec, List<Secret> secrets) {
    Map<String, Map<String, String>> keysByGroupAndPath = new TreeMap<>();
    for (Secret secret : secrets) {
      if (secret.getGroup().isEmpty() || secret.getKey().isEmpty()) {
        throw new IllegalArgumentException(
            "a secret needs a group and a key, got '%s' and '%s'"
                .formatted(secret.getGroup(), secret.getKey()));
      }
      if (secret.getMountRequirement() == Secret.MountType.ENV_VAR) {
        variables(secret).forEach(name -> SecretPaths.setEverywhere(spec, reference(name, secret)));
        continue;
      }
      String file = secret.getKey().toLowerCase(Locale.ROOT);
      String version = secret.getGroupVersion().toLowerCase(Locale.ROOT);
      Map<String, String> keys =
          keysByGroupAndPath.computeIfAbsent(secret.getGroup(), group -> new TreeMap<>());
      keys.put(file, secret.getKey());
      if (!version.isEmpty()) {
        keys.put(version + "/" + file, secret.getKey());
      }
      if (!secret.getEnvVar().isEmpty()) {
        String path = folder(secret.getGroup()) + "/" + file;
        SecretPaths.setEverywhere(spec, new EnvVar(secret.getEnvVar(), path, null));
      }
    }
    keysByGroupAndPath.forEach((group, keys) -> mount(spec, group, keys));
    return Map.of();
  }

  /** The variables that hold the value of a secret which is not a file. */
  static List<String> variables(Secret secret) {
    List<String> names = new ArrayList<>();
    names.add(SecretPaths.variable(secret.getGroup(), secret.getKey()));
    if (!secret.getGroupVersion().isEmpty()) {
      names.add(SecretPaths.variable(secret.getGroup(), secret.getGroupVersion(), secret.getKey()));
    }
    if (!secret.getEnvVar().isEmpty()) {
      names.add(secret.getEnvVar());
    }
    return names;
  }

  private void mount(PodSpec spec, String group, Map<String, String> keysByPath) {
    String volume = PodMetadata.SECRET_VOLUME + spec.getVolumes().size();
    List<KeyToPath> items =
        keysByPath.entrySet().stream()
            .filter(item -> !isBelowAFile(item.getKey(), keysByPath))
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

  /** As when a version has the name of a key. */
  private static boolean isBelowAFile(String path, Map<String, String> keysByPath) {
    return path.contains("/") && keysByPath.containsKey(path.substring(0, path.indexOf('/')));
  }

  private EnvVar reference(String name, Secret secret) {
    return new EnvVarBuilder()
        .withName(name)
        .withNewValueFrom()
        .withNewSecretKeyRef(secret.getKey(), secret.getGroup(), optional)
        .endValueFrom()
        .build();
  }

  private static String folder(String group) {
    return SecretPaths.FOLDER + "/" + group.toLowerCase(Locale.ROOT);
  }
}
