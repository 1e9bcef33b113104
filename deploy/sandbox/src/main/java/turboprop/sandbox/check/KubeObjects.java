package turboprop.sandbox.check;

import com.fasterxml.jackson.databind.JsonNode;
import java.util.List;
import java.util.Optional;

/** The Kubernetes objects among which a release is looked for. */
interface KubeObjects {
  List<JsonNode> all(String kind);

  Optional<JsonNode> find(String kind, String name);

  static String name(JsonNode object) {
    return object.at("/metadata/name").asText();
  }
}
