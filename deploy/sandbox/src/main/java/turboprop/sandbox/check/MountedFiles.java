package turboprop.sandbox.check;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import java.util.Base64;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import turboprop.runtime.config.ConfigText;

/** Works out which files a container finds in a folder, from its ConfigMaps and Secrets. */
final class MountedFiles {
  private static final String SECRET = "Secret";
  private static final String CONFIG_MAP = "ConfigMap";

  private final KubeObjects objects;
  private final Map<String, Optional<JsonNode>> fetched = new HashMap<>();
  private final Set<String> missing = new TreeSet<>();

  MountedFiles(KubeObjects objects) {
    this.objects = objects;
  }

  /** Whether a text that this class has named, or a message about one, is from a Secret. */
  static boolean isFromSecret(String source) {
    return source.startsWith("secret/");
  }

  /** What a container needs and is not among the objects, such as "Secret db". */
  Set<String> missing() {
    return missing;
  }

  /** By name, in the order in which Flyte reads them. */
  Map<String, ConfigText> in(FlyteContainer container, String folder) {
    Map<String, ConfigText> files = new TreeMap<>();
    String inside = folder.replaceFirst("/+$", "") + "/";
    for (JsonNode mount : container.mounts()) {
      String path = FlyteContainer.pathOf(mount);
      Optional<JsonNode> volume = container.volumeOf(mount);
      if (volume.isEmpty() || !(inside.startsWith(path + "/") || path.startsWith(inside))) {
        continue;
      }
      String subPath = mount.path("subPath").asText();
      ofVolume(volume.get())
          .forEach(
              (name, text) -> {
                String full = subPath.isEmpty() ? path + "/" + name : path;
                if ((subPath.isEmpty() || subPath.equals(name)) && full.startsWith(inside)) {
                  files.put(full.substring(inside.length()), text);
                }
              });
    }
    return files;
  }

  /** For manifests that have no workload: every entry of every ConfigMap and Secret. */
  Map<String, ConfigText> all() {
    Map<String, ConfigText> files = new TreeMap<>();
    for (String kind : List.of(CONFIG_MAP, SECRET)) {
      for (JsonNode object : objects.all(kind)) {
        entries(kind, object).forEach((name, text) -> files.put(name + "/" + text.source(), text));
      }
    }
    return files;
  }

  private Map<String, ConfigText> ofVolume(JsonNode volume) {
    Map<String, ConfigText> files = new HashMap<>();
    List<JsonNode> sources =
        volume.has("projected")
            ? volume.at("/projected/sources").valueStream().toList()
            : List.of(volume);
    for (JsonNode source : sources) {
      if (source.has("configMap")) {
        files.putAll(ofSource(CONFIG_MAP, source.path("configMap")));
      } else if (source.has("secret")) {
        files.putAll(ofSource(SECRET, source.path("secret")));
      }
    }
    return files;
  }

  private Map<String, ConfigText> ofSource(String kind, JsonNode source) {
    String name = source.path(source.has("secretName") ? "secretName" : "name").asText();
    Optional<JsonNode> object =
        fetched.computeIfAbsent(kind + " " + name, key -> objects.find(kind, name));
    if (object.isEmpty() && !source.path("optional").asBoolean()) {
      missing.add(kind + " " + name);
    }
    Map<String, ConfigText> entries = object.map(found -> entries(kind, found)).orElse(Map.of());
    if (source.path("items").isEmpty()) {
      return entries;
    }
    Map<String, ConfigText> chosen = new HashMap<>();
    for (JsonNode item : source.path("items")) {
      Optional.ofNullable(entries.get(item.path("key").asText()))
          .ifPresent(text -> chosen.put(item.path("path").asText(), text));
    }
    return chosen;
  }

  private static Map<String, ConfigText> entries(String kind, JsonNode object) {
    String origin = kind.toLowerCase(Locale.ROOT) + "/" + KubeObjects.name(object) + "/";
    Map<String, ConfigText> entries = new HashMap<>();
    for (String field : List.of("data", "stringData")) {
      for (Map.Entry<String, JsonNode> entry : object.path(field).properties()) {
        String text = entry.getValue().asText("");
        boolean isEncoded = kind.equals(SECRET) && field.equals("data");
        entries.put(
            entry.getKey(),
            new ConfigText(origin + entry.getKey(), isEncoded ? decoded(text) : text));
      }
    }
    return entries;
  }

  /** What is not base 64 stays as it is, and so is rejected if it is meant to be settings. */
  private static String decoded(String text) {
    try {
      return new String(Base64.getDecoder().decode(text.replaceAll("\\s", "")), UTF_8);
    } catch (IllegalArgumentException e) {
      return text;
    }
  }
}
