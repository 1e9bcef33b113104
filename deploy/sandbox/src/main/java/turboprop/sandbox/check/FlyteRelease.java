package turboprop.sandbox.check;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.nio.file.FileSystems;
import java.nio.file.Path;
import java.nio.file.PathMatcher;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Stream;
import turboprop.runtime.config.ConfigText;
import turboprop.sandbox.check.FlyteContainer.Role;

/**
 * An installation of Flyte in Kubernetes. Its settings are the files that its containers are told
 * to read, whatever the chart and the names of its objects.
 */
final class FlyteRelease {
  private final KubeObjects objects;
  private final MountedFiles files;
  private final List<FlyteContainer> containers;

  FlyteRelease(KubeObjects objects) {
    this.objects = objects;
    files = new MountedFiles(objects);
    containers =
        Stream.of("PodTemplate", "Deployment")
            .flatMap(kind -> objects.all(kind).stream())
            .flatMap(workload -> FlyteContainer.in(workload).stream())
            .sorted(Comparator.comparing(FlyteContainer::role))
            .toList();
  }

  List<FlyteContainer> containers() {
    return containers;
  }

  /** The container whose work that service of Turboprop takes over. */
  Optional<FlyteContainer> predecessorOf(String service) {
    Role role = service.equals("admin") ? Role.ADMIN : Role.PROPELLER;
    return containers.stream()
        .filter(it -> it.role() == role || it.role() == Role.BINARY)
        .findFirst();
  }

  /** In the order in which they merge. */
  List<ConfigText> settings() {
    if (containers.isEmpty()) {
      return files.all().values().stream()
          .filter(text -> text.source().matches(".*\\.ya?ml") && !isManifest(text))
          .toList();
    }
    Set<ConfigText> texts = new LinkedHashSet<>();
    for (FlyteContainer container : containers) {
      for (ConfigText text : settingsOf(container)) {
        texts.remove(text);
        texts.add(text);
      }
    }
    return List.copyOf(texts);
  }

  /** The manifests in the folder {@code cluster_resources.templatePath}, by file name. */
  Map<String, ConfigText> templates(String folder) {
    Map<String, ConfigText> templates = new TreeMap<>();
    containers.forEach(container -> templates.putAll(files.in(container, folder)));
    return templates;
  }

  /** The ConfigMaps and Secrets that {@link #settings} and {@link #templates} have not found. */
  Set<String> missing() {
    return files.missing();
  }

  /** Whether this path is in a volume of one of the containers. */
  boolean mounts(String path) {
    return containers.stream()
        .flatMap(container -> container.mounts().stream())
        .anyMatch(mount -> (path + "/").startsWith(FlyteContainer.pathOf(mount) + "/"));
  }

  Optional<JsonNode> serviceAccountOf(FlyteContainer container) {
    String name = container.serviceAccount();
    return name.isEmpty() ? Optional.empty() : objects.find("ServiceAccount", name);
  }

  private List<ConfigText> settingsOf(FlyteContainer container) {
    String glob = container.configGlob();
    int slash = glob.lastIndexOf('/');
    PathMatcher names =
        FileSystems.getDefault().getPathMatcher("glob:" + glob.substring(slash + 1));
    List<ConfigText> texts = new ArrayList<>();
    files
        .in(container, glob.substring(0, slash))
        .forEach(
            (name, text) -> {
              if (names.matches(Path.of(name))) {
                texts.add(text);
              }
            });
    ObjectNode arguments = fromArguments(container);
    if (!arguments.isEmpty()) {
      texts.add(new ConfigText("the arguments of " + container, arguments.toString()));
    }
    return texts;
  }

  private static ObjectNode fromArguments(FlyteContainer container) {
    ObjectNode root = JsonNodeFactory.instance.objectNode();
    for (String flag : container.settingFlags()) {
      List<String> path = List.of(flag.substring(2, flag.indexOf('=')).split("\\."));
      ObjectNode section = root;
      for (String name : path.subList(0, path.size() - 1)) {
        section = section.get(name) instanceof ObjectNode found ? found : section.putObject(name);
      }
      section.put(path.get(path.size() - 1), flag.substring(flag.indexOf('=') + 1));
    }
    container.seedProjects().forEach(id -> root.withArray("/flyte/admin/seedProjects").add(id));
    return root;
  }

  /** A template's placeholders may keep it from being YAML, so this does not parse it. */
  private static boolean isManifest(ConfigText text) {
    return text.yaml().lines().anyMatch(line -> line.startsWith("apiVersion:"));
  }
}
