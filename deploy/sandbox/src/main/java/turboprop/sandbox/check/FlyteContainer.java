package turboprop.sandbox.check;

import com.fasterxml.jackson.databind.JsonNode;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * A container that runs one of Flyte's programs.
 *
 * @param pod the template of its pod
 * @param configGlob the files that it reads its settings from
 */
record FlyteContainer(Role role, JsonNode pod, JsonNode container, String configGlob) {
  /** If two programs' files differ in a key, the later program's value is the one that counts. */
  enum Role {
    OTHER,
    WEBHOOK,
    ADMIN,
    PROPELLER,
    /** All programs in one, as in the flyte-binary chart. */
    BINARY
  }

  /** Those of a Deployment, or of the PodTemplate from which a sharded propeller is run. */
  static List<FlyteContainer> in(JsonNode workload) {
    JsonNode pod =
        workload.has("template") ? workload.path("template") : workload.at("/spec/template");
    return pod.at("/spec/containers")
        .valueStream()
        .flatMap(container -> of(pod, container).stream())
        .toList();
  }

  private static Optional<FlyteContainer> of(JsonNode pod, JsonNode container) {
    List<String> words = words(container);
    int flag = words.indexOf("--config");
    Optional<String> glob =
        flag >= 0
            ? words.stream().skip(flag + 1L).findFirst()
            : words.stream()
                .filter(word -> word.startsWith("--config="))
                .map(word -> word.substring("--config=".length()))
                .findFirst();
    String signs = container.path("image").asText() + " " + String.join(" ", words);
    return glob.filter(path -> path.startsWith("/") && signs.matches(".*(flyte|datacatalog).*"))
        .map(path -> new FlyteContainer(role(words), pod, container, path));
  }

  private static Role role(List<String> words) {
    if (words.contains("start")) {
      return Role.BINARY;
    }
    if (words.contains("webhook")) {
      return Role.WEBHOOK;
    }
    if (words.stream().anyMatch(word -> word.endsWith("flytepropeller"))) {
      return Role.PROPELLER;
    }
    boolean isAdmin = words.stream().anyMatch(word -> word.endsWith("flyteadmin"));
    return isAdmin && words.contains("serve") ? Role.ADMIN : Role.OTHER;
  }

  /** A command line may also be one argument of a shell. */
  private static List<String> words(JsonNode container) {
    return Stream.of("command", "args")
        .flatMap(field -> container.path(field).valueStream())
        .flatMap(word -> Stream.of(word.asText().strip().split("\\s+")))
        .map(word -> word.replaceAll("^['\"]|['\"]$", ""))
        .toList();
  }

  /** Flags such as {@code --propeller.workers=9}, which beat the files. */
  List<String> settingFlags() {
    return words(container).stream()
        .filter(word -> word.matches("--[\\w-]+(\\.[\\w-]+)+=.*"))
        .toList();
  }

  /** The flyte-core chart names them on the command line of an init container. */
  List<String> seedProjects() {
    return pod.at("/spec/initContainers")
        .valueStream()
        .flatMap(
            init -> words(init).stream().dropWhile(word -> !word.equals("seed-projects")).skip(1))
        .toList();
  }

  List<JsonNode> mounts() {
    return container.path("volumeMounts").valueStream().toList();
  }

  Optional<JsonNode> volumeOf(JsonNode mount) {
    return pod.at("/spec/volumes")
        .valueStream()
        .filter(volume -> volume.path("name").equals(mount.path("name")))
        .findFirst();
  }

  List<JsonNode> variables() {
    return container.path("env").valueStream().toList();
  }

  String serviceAccount() {
    return pod.at("/spec/serviceAccountName").asText();
  }

  /** Without a slash at its end. */
  static String pathOf(JsonNode mount) {
    return mount.path("mountPath").asText().replaceFirst("/+$", "");
  }

  /** Leaves out the container, whose variables may be private. */
  @Override
  public String toString() {
    return container.path("name").asText();
  }
}
