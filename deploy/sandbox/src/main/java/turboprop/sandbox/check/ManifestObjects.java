package turboprop.sandbox.check;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.yaml.snakeyaml.LoaderOptions;
import org.yaml.snakeyaml.Yaml;
import org.yaml.snakeyaml.constructor.SafeConstructor;
import org.yaml.snakeyaml.error.YAMLException;
import turboprop.runtime.config.ConfigText;

/** What {@code helm template}, {@code helm get manifest} or {@code kubectl get} has printed. */
record ManifestObjects(List<JsonNode> objects) implements KubeObjects {
  /** A chart's custom resource definitions can be far larger than any file of settings. */
  private static final int MAX_CHARACTERS = 64 << 20;

  /** None if the text is not manifests. If it is not YAML, the reader of settings says where. */
  static List<JsonNode> parse(ConfigText text) {
    List<JsonNode> objects = new ArrayList<>();
    if (!text.yaml().contains("apiVersion")) {
      return objects;
    }
    var options = new LoaderOptions();
    options.setCodePointLimit(MAX_CHARACTERS);
    options.setWarnOnDuplicateKeys(false);
    var json = new ObjectMapper();
    try {
      for (Object document : new Yaml(new SafeConstructor(options)).loadAll(text.yaml())) {
        JsonNode object = json.valueToTree(document);
        if (object.has("apiVersion") && object.has("kind")) {
          objects.add(object);
          object.path("items").forEach(objects::add);
        }
      }
      return objects;
    } catch (YAMLException | IllegalArgumentException e) {
      return List.of();
    }
  }

  @Override
  public List<JsonNode> all(String kind) {
    return objects.stream().filter(object -> object.path("kind").asText().equals(kind)).toList();
  }

  @Override
  public Optional<JsonNode> find(String kind, String name) {
    return all(kind).stream().filter(object -> KubeObjects.name(object).equals(name)).findFirst();
  }

  /** Leaves out the objects, which may be Secrets. */
  @Override
  public String toString() {
    return objects.size() + " manifests";
  }
}
