package turboprop.gateway.pod.spec;

import static java.nio.charset.StandardCharsets.UTF_8;

import flyteidl.core.Secret;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.api.model.PodSpec;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.UUID;
import turboprop.runtime.config.Section;

/**
 * Asks Vault's own injector for the secrets, through annotations. A request's group is the path,
 * its key the field, and its version the kind of engine.
 *
 * @param engine {@code kv1} or {@code kv2}, for a request that names none
 */
public record VaultSecrets(String role, String engine, Map<String, String> annotations)
    implements SecretManager {
  private static final String PREFIX = "vault.hashicorp.com/";
  private static final String SECRET = PREFIX + "agent-inject-secret-";
  private static final String TEMPLATE = PREFIX + "agent-inject-template-";
  private static final String DATABASE = "db";

  static VaultSecrets read(Section section) {
    return new VaultSecrets(
        section.nonEmptyString("role").orElse("flyte"),
        section.value("kvVersion", VaultSecrets::engine).orElse("kv2"),
        section.stringMap("annotations"));
  }

  /** Whether the pod gets a whole secret from Vault, such as credentials whose lease runs out. */
  public static boolean mayBeLeased(HasMetadata pod) {
    Map<String, String> all = pod.getMetadata().getAnnotations();
    return all.keySet().stream()
        .filter(name -> name.startsWith(SECRET))
        .anyMatch(name -> !all.containsKey(TEMPLATE + name.substring(SECRET.length())));
  }

  @Override
  public Map<String, String> provide(PodSpec spec, List<Secret> secrets) {
    Map<String, String> result = new TreeMap<>();
    result.put(PREFIX + "agent-inject", "true");
    result.put(PREFIX + "agent-pre-populate-only", "true");
    // A raw container's task is an init container.
    result.put(PREFIX + "agent-init-first", "true");
    result.put(PREFIX + "role", role);
    result.put(PREFIX + "secret-volume-path", SecretPaths.FOLDER);
    for (Secret secret : secrets) {
      String file = SecretPaths.fileFor(spec, secret, "Vault", "key", secret.getKey());
      String id = UUID.nameUUIDFromBytes(file.getBytes(UTF_8)).toString();
      result.put(SECRET + id, secret.getGroup());
      result.put(PREFIX + "agent-inject-file-" + id, file);
      template(secret).ifPresent(template -> result.put(TEMPLATE + id, template));
    }
    result.putAll(annotations);
    return result;
  }

  private Optional<String> template(Secret secret) {
    String version = secret.getGroupVersion();
    String kind = List.of("kv1", "kv2", DATABASE).contains(version) ? version : engine;
    if (kind.equals(DATABASE)) {
      return Optional.empty();
    }
    String data = kind.equals("kv1") ? ".Data" : ".Data.data";
    String field = "index %s \"%s\"".formatted(data, secret.getKey());
    // A key with dots is a field's name, such as tls.crt, or else a path to a nested field.
    if (secret.getKey().matches("[A-Za-z_]\\w*(\\.[A-Za-z_]\\w*)+")) {
      field = "or (%s) %s.%s".formatted(field, data, secret.getKey());
    }
    return Optional.of(
        "{{- with secret \"%s\" -}}{{ %s }}{{- end -}}".formatted(secret.getGroup(), field));
  }

  private static String engine(String version) {
    String number = version.toLowerCase(Locale.ROOT).replaceFirst("^kv(version)?", "");
    if (!number.matches("[12]")) {
      throw new IllegalArgumentException("must be 1 or 2, got '%s'".formatted(version));
    }
    return "kv" + number;
  }
}
