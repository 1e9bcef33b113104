package turboprop.gateway.runners.process.program;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.joining;

import flyteidl.core.Secret;
import flyteidl.core.TaskTemplate;
import io.fabric8.kubernetes.api.model.SecretEnvSource;
import io.fabric8.kubernetes.api.model.SecretKeySelector;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * Hands one task the secrets that it asks for, from files named {@code <group>/<key>}. A group also
 * stands in for the Kubernetes Secret of its name. As in Flyte, a secret that does not exist fails
 * the task only if the task reads it.
 */
public final class SecretFiles {
  private static final String VARIABLE_PREFIX = "_FSEC_";
  private static final Pattern NAME = Pattern.compile("(?!\\.\\.?$)[^/\\x00=]{1,255}");

  private final Optional<Path> source;
  private final TaskTemplate template;
  private final Map<String, String> missing = new LinkedHashMap<>();

  public SecretFiles(Optional<Path> source, TaskTemplate template) {
    this.source = source;
    this.template = template;
  }

  /** A message for each requested secret that does not exist, by its path in lower case. */
  public Map<String, String> missing() {
    return missing;
  }

  /** Copies the file secrets into {@code mount}, and gives the variables that the task needs. */
  public Map<String, String> provide(Path mount) throws IOException {
    Map<String, String> variables = new HashMap<>();
    for (Secret secret : template.getSecurityContext().getSecretsList()) {
      variables.put("FLYTE_SECRETS_ENV_PREFIX", VARIABLE_PREFIX);
      variables.put("FLYTE_SECRETS_DEFAULT_DIR", mount.toString());
      List<String> versioned = names(secret.getGroup(), secret.getGroupVersion(), secret.getKey());
      List<String> plain =
          secret.getKey().isEmpty() ? versioned : names(secret.getGroup(), secret.getKey());
      // As in a pod, a version need not exist, and the task need not pass it to flytekit.
      Optional<Path> file =
          find(versioned, Files::isRegularFile, true)
              .or(() -> find(plain, Files::isRegularFile, true))
              .or(() -> find(versioned, Files::isRegularFile, false));
      if (file.isPresent()) {
        String value = "";
        List<List<String>> places =
            isRequestedWithoutVersion(secret) ? List.of(versioned) : List.of(plain, versioned);
        for (List<String> names : places) {
          if (secret.getMountRequirement() == Secret.MountType.ENV_VAR) {
            value = text(file.get());
            variables.put(
                VARIABLE_PREFIX + String.join("_", names).toUpperCase(Locale.ROOT), value);
          } else {
            Path copy = mount.resolve(String.join("/", names).toLowerCase(Locale.ROOT));
            Files.createDirectories(copy.getParent());
            value = Files.write(copy, Files.readAllBytes(file.get())).toString();
          }
        }
        if (!secret.getEnvVar().isEmpty()) {
          variables.put(secret.getEnvVar(), value);
        }
      }
    }
    return variables;
  }

  /** Such a request has a value of its own, which no version may replace. */
  private boolean isRequestedWithoutVersion(Secret secret) {
    return template.getSecurityContext().getSecretsList().stream()
        .anyMatch(
            other ->
                other.getGroupVersion().isEmpty()
                    && other.getGroup().equalsIgnoreCase(secret.getGroup())
                    && other.getKey().equalsIgnoreCase(secret.getKey()));
  }

  /** For a {@code secretKeyRef}. */
  Optional<String> value(SecretKeySelector key) throws IOException {
    List<String> names = names(key.getName(), key.getKey());
    Optional<Path> file = find(names, Files::isRegularFile, Boolean.TRUE.equals(key.getOptional()));
    return file.isPresent() ? Optional.of(text(file.get())) : Optional.empty();
  }

  /** For a {@code secretRef}. */
  Map<String, String> values(SecretEnvSource secret) throws IOException {
    Map<String, String> values = new TreeMap<>();
    Optional<Path> group =
        find(
            names(secret.getName()), Files::isDirectory, Boolean.TRUE.equals(secret.getOptional()));
    if (group.isPresent()) {
      try (Stream<Path> files = Files.list(group.get())) {
        for (Path file : files.filter(Files::isRegularFile).toList()) {
          values.put(file.getFileName().toString(), text(file));
        }
      }
    }
    return values;
  }

  private Optional<Path> find(List<String> names, Predicate<Path> exists, boolean optional) {
    String path = String.join("/", names);
    Optional<Path> found =
        source.stream()
            .flatMap(root -> Stream.of(path, path.toLowerCase(Locale.ROOT)).map(root::resolve))
            .filter(exists)
            .findFirst();
    if (found.isEmpty() && !optional) {
      String remedy =
          source
              .map(root -> "put it at %s, in turboprop.process.secretsDir")
              .orElse("set turboprop.process.secretsDir to a folder, and put it there as %s")
              .formatted(source.map(root -> root.resolve(path).toString()).orElse(path));
      missing.put(
          path.toLowerCase(Locale.ROOT),
          "The secret '%s' does not exist: %s.".formatted(path, remedy));
    }
    return found;
  }

  private List<String> names(String... given) {
    List<String> names =
        Stream.of(given)
            .map(name -> requireNonNullElse(name, ""))
            .filter(name -> !name.isEmpty())
            .toList();
    if (names.isEmpty() || !names.stream().allMatch(NAME.asMatchPredicate())) {
      String listed = names.stream().collect(joining("', '", "'", "'"));
      throw TaskProgram.refusal(
          template, "a secret's names must be plain file names, got " + listed);
    }
    return names;
  }

  private static String text(Path file) throws IOException {
    return new String(Files.readAllBytes(file), UTF_8);
  }
}
