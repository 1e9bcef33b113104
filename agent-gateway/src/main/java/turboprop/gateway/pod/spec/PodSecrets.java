package turboprop.gateway.pod.spec;

import flyteidl.core.Secret;
import io.fabric8.kubernetes.api.model.EnvVar;
import io.fabric8.kubernetes.api.model.PodSpec;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import turboprop.gateway.core.task.Attempt;
import turboprop.runtime.config.Configuration;
import turboprop.runtime.config.Section;

/** Gives a pod the secrets that its task asks for: the global ones, and the rest from a manager. */
record PodSecrets(GlobalSecrets global, SecretManager manager) {
  /** The order of a task's requests must not keep it out of a pool of warm pods. */
  private static final Comparator<Secret> ORDER =
      Comparator.comparing(Secret::getGroup)
          .thenComparing(Secret::getGroupVersion)
          .thenComparing(Secret::getKey)
          .thenComparing(Secret::getEnvVar)
          .thenComparing(Secret::getMountRequirement);

  /** In the order of Flyte's numbers for them. */
  private enum Type {
    GLOBAL,
    K8S,
    AWS,
    GCP,
    VAULT
  }

  static PodSecrets read(Configuration configuration, Map<String, String> gatewayEnvironment) {
    Section webhook = configuration.section("webhook");
    GlobalSecrets global = GlobalSecrets.read(configuration, gatewayEnvironment);
    SecretManager kubernetes =
        new SecretMounts(configuration.section("turboprop.pods").bool("optionalSecrets", false));
    SecretManager aws = SecretPullers.aws(webhook.section("awsSecretManager"));
    SecretManager gcp = SecretPullers.gcp(webhook.section("gcpSecretManager"));
    SecretManager vault = VaultSecrets.read(webhook.section("vaultSecretManager"));
    return new PodSecrets(
        global,
        switch (webhook.value("secretManagerType", PodSecrets::type).orElse(Type.K8S)) {
          case GLOBAL ->
              (spec, secrets) -> {
                throw global.refusal(secrets.get(0));
              };
          case K8S -> kubernetes;
          case AWS -> aws;
          case GCP -> gcp;
          case VAULT -> vault;
        });
  }

  /** Gives the annotations that the pod needs for them. */
  Map<String, String> apply(PodSpec spec, Attempt attempt) {
    List<Secret> wanted = attempt.template().getSecurityContext().getSecretsList();
    if (wanted.isEmpty()) {
      return Map.of();
    }
    List.of(
            new EnvVar("FLYTE_SECRETS_ENV_PREFIX", SecretPaths.VARIABLE_PREFIX, null),
            new EnvVar("FLYTE_SECRETS_DEFAULT_DIR", SecretPaths.FOLDER, null),
            new EnvVar("FLYTE_SECRETS_FILE_PREFIX", "", null))
        .forEach(variable -> SecretPaths.setEverywhere(spec, variable));
    List<Secret> managed =
        global.provide(
            spec, attempt.execution().getId(), wanted.stream().distinct().sorted(ORDER).toList());
    return managed.isEmpty() ? Map.of() : manager.provide(spec, managed);
  }

  private static Type type(String text) {
    for (Type type : Type.values()) {
      if (type.name().equals(text.toUpperCase(Locale.ROOT))) {
        return type;
      }
    }
    if (text.matches("[0-4]")) {
      return Type.values()[Integer.parseInt(text)];
    }
    throw new IllegalArgumentException(
        "must be K8s, AWS, GCP, Vault or Global, got '%s'".formatted(text));
  }
}
