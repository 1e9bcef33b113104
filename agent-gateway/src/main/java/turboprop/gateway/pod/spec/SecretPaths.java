package turboprop.gateway.pod.spec;

import flyteidl.core.Secret;
import io.fabric8.kubernetes.api.model.EnvVar;
import io.fabric8.kubernetes.api.model.PodSpec;
import java.util.Locale;
import java.util.regex.Pattern;

/** Where flytekit looks for a secret, and the checks on the names that a request gives. */
final class SecretPaths {
  static final String FOLDER = "/etc/flyte/secrets";
  static final String VARIABLE_PREFIX = "_FSEC_";

  /** Covers the names that the managers allow. It has no option, quote or template in it. */
  private static final Pattern NAME = Pattern.compile("(?!-)[\\p{L}\\p{N}_./:@+=,!~ -]{1,2048}");

  private static final Pattern UPWARDS = Pattern.compile("(^|/)\\.\\.(/|$)");

  private SecretPaths() {}

  static String variable(String... names) {
    return (VARIABLE_PREFIX + String.join("_", names)).toUpperCase(Locale.ROOT);
  }

  /** Relative to {@link #FOLDER}. */
  static String file(String group, String name) {
    return (group + "/" + name).toLowerCase(Locale.ROOT).replaceAll("/+", "/").replaceAll("^/", "");
  }

  /**
   * Checks a request to a manager that only makes files, and sets the request's own variable.
   *
   * @param field what the request calls {@code name}
   * @return the secret's {@link #file}
   */
  static String fileFor(PodSpec spec, Secret secret, String manager, String field, String name) {
    if (secret.getMountRequirement() == Secret.MountType.ENV_VAR) {
      throw new IllegalArgumentException(
          "%s gives secrets only as files, and '%.200s' is requested as ENV_VAR"
              .formatted(manager, secret.getGroup()));
    }
    if (!isName(secret.getGroup()) || !isName(name)) {
      throw new IllegalArgumentException(
          ("a secret of %s needs a group and a %s, made of letters, digits and _./:@+=,!~- without"
                  + " '..', got '%.200s' and '%.200s'")
              .formatted(manager, field, secret.getGroup(), name));
    }
    String file = file(secret.getGroup(), name);
    if (!secret.getEnvVar().isEmpty()) {
      setEverywhere(spec, new EnvVar(secret.getEnvVar(), FOLDER + "/" + file, null));
    }
    return file;
  }

  static void setEverywhere(PodSpec spec, EnvVar variable) {
    PodDraft.containers(spec).forEach(container -> PodVariables.set(container, variable));
  }

  private static boolean isName(String text) {
    return NAME.matcher(text).matches() && !UPWARDS.matcher(text).find();
  }
}
