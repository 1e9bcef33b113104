package turboprop.gateway.process;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;

import flyteidl.core.Secret;
import flyteidl.core.TaskTemplate;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * Hands a task the secrets that it asks for, from files named {@code <group>/<key>}. As in Flyte, a
 * secret that does not exist fails the task only if the task reads it.
 */
record Secrets(Optional<Path> source) {
  private static final String VARIABLE_PREFIX = "_FSEC_";
  private static final Pattern NAME = Pattern.compile("(?!\\.\\.?$)[^/\\x00=]{1,255}");

  /** Copies the file secrets into {@code mount}, and gives the variables that the task needs. */
  Map<String, String> provide(TaskTemplate template, Path mount) throws IOException {
    Map<String, String> variables = new HashMap<>();
    for (Secret secret : template.getSecurityContext().getSecretsList()) {
      variables.put("FLYTE_SECRETS_ENV_PREFIX", VARIABLE_PREFIX);
      variables.put("FLYTE_SECRETS_DEFAULT_DIR", mount.toString());
      List<String> names = names(template, secret);
      Optional<Path> file = find(names);
      if (file.isPresent()) {
        byte[] content = Files.readAllBytes(file.get());
        String value;
        if (secret.getMountRequirement() == Secret.MountType.ENV_VAR) {
          value = new String(content, UTF_8);
          variables.put(VARIABLE_PREFIX + String.join("_", names).toUpperCase(Locale.ROOT), value);
        } else {
          Path copy = mount.resolve(String.join("/", names).toLowerCase(Locale.ROOT));
          Files.createDirectories(copy.getParent());
          value = Files.write(copy, content).toString();
        }
        if (!secret.getEnvVar().isEmpty()) {
          variables.put(secret.getEnvVar(), value);
        }
      }
    }
    return variables;
  }

  private Optional<Path> find(List<String> names) {
    String path = String.join("/", names);
    return source.stream()
        .flatMap(root -> Stream.of(path, path.toLowerCase(Locale.ROOT)).map(root::resolve))
        .filter(Files::isRegularFile)
        .findFirst();
  }

  private static List<String> names(TaskTemplate template, Secret secret) {
    List<String> names =
        Stream.of(secret.getGroup(), secret.getGroupVersion(), secret.getKey())
            .filter(name -> !name.isEmpty())
            .toList();
    if (!names.stream().allMatch(NAME.asMatchPredicate())) {
      String listed = names.stream().collect(joining("', '", "'", "'"));
      throw Program.refusal(template, "a secret's names must be plain file names, got " + listed);
    }
    return names;
  }
}
