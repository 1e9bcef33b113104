package turboprop.gateway.pod.spec;

import com.fasterxml.jackson.annotation.JsonSetter;
import com.fasterxml.jackson.annotation.Nulls;
import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.MapperFeature;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.json.JsonMapper;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.google.protobuf.Struct;
import io.fabric8.kubernetes.api.model.PodSpec;
import io.fabric8.kubernetes.api.model.Toleration;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import turboprop.gateway.core.task.LiteralText;
import turboprop.runtime.config.Section;

/** Reads, copies and merges parts of Kubernetes objects. */
final class PodJson {
  /** In these lists, an entry replaces one that has the same value in this field. */
  private static final Map<String, String> IDENTITIES =
      Map.of("env", "name", "volumes", "name", "volumeMounts", "mountPath");

  /** These lists are replaced, not joined. */
  private static final Set<String> WHOLE_LISTS = Set.of("command", "args");

  /** A class of its own, so that a gateway with no pod settings never loads Jackson. */
  private static final class Lazy {
    static final ObjectMapper JSON =
        JsonMapper.builder()
            .enable(MapperFeature.ACCEPT_CASE_INSENSITIVE_PROPERTIES)
            .defaultSetterInfo(JsonSetter.Value.forValueNulls(Nulls.SKIP, Nulls.FAIL))
            .build();
    static final ObjectMapper SETTINGS = WeakPodSettings.mapperLike(JSON);
  }

  private PodJson() {}

  static <T> Optional<T> read(Section section, Class<T> type) {
    try {
      return section
          .asTree()
          .filter(tree -> !List.of("", List.of(), Map.of()).contains(tree))
          .map(tree -> Lazy.SETTINGS.convertValue(tree, type));
    } catch (IllegalArgumentException e) {
      throw section.invalid("is not valid for Kubernetes: " + firstLine(e));
    }
  }

  static List<Toleration> tolerations(Section section) {
    return read(section, Toleration[].class).map(List::of).orElse(List.of());
  }

  /** Throws {@link IllegalArgumentException} for a value of the wrong form. */
  static PodSpec podSpec(Struct struct) {
    try {
      return Lazy.JSON.readValue(LiteralText.json(struct), PodSpec.class);
    } catch (JsonProcessingException e) {
      throw new IllegalArgumentException("its pod spec is malformed: " + firstLine(e), e);
    }
  }

  static <T> T copy(T value, Class<T> type) {
    return Lazy.JSON.convertValue(Lazy.JSON.valueToTree(value), type);
  }

  /** A new value in which maps are merged, lists are joined, and otherwise {@code own} wins. */
  static <T> T underlay(T base, T own, Class<T> type) {
    return Lazy.JSON.convertValue(
        merged("", Lazy.JSON.valueToTree(base), Lazy.JSON.valueToTree(own)), type);
  }

  private static JsonNode merged(String field, JsonNode base, JsonNode own) {
    if (base instanceof ObjectNode result && own.isObject()) {
      for (Map.Entry<String, JsonNode> entry : own.properties()) {
        String name = entry.getKey();
        result.set(name, merged(name, result.path(name), entry.getValue()));
      }
      return result;
    }
    if (base.isArray() && own instanceof ArrayNode entries && !WHOLE_LISTS.contains(field)) {
      String identity = IDENTITIES.get(field);
      Set<JsonNode> replaced = new HashSet<>();
      entries.forEach(entry -> replaced.add(identity == null ? entry : entry.path(identity)));
      ArrayNode result = Lazy.JSON.createArrayNode();
      for (JsonNode entry : base) {
        if (!replaced.contains(identity == null ? entry : entry.path(identity))) {
          result.add(entry);
        }
      }
      return result.addAll(entries);
    }
    return own;
  }

  private static String firstLine(Exception e) {
    return String.valueOf(e.getMessage()).lines().findFirst().orElse("");
  }
}
