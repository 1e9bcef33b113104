package turboprop.workflow.types;

import com.google.protobuf.Struct;
import com.google.protobuf.Value;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;

/**
 * Compares the JSON schemas that flytekit attaches to dataclasses and Pydantic models. A source
 * fits if it has each of the target's fields, with a fitting type. Titles and defaults do not
 * count, and what a schema leaves unsaid fits anything.
 */
final class JsonSchemas {
  /** References can chain further than a message can nest. What lies deeper is taken to fit. */
  private static final int MAX_DEPTH = 64;

  private record Comparison(Struct source, Struct target) {}

  private final Struct sourceRoot;
  private final Struct targetRoot;
  private final Map<Comparison, Boolean> known = new HashMap<>();

  private JsonSchemas(Struct sourceRoot, Struct targetRoot) {
    this.sourceRoot = sourceRoot;
    this.targetRoot = targetRoot;
  }

  static boolean fits(Struct source, Struct target) {
    return source.equals(target) || new JsonSchemas(source, target).fitsAt(source, target, 0);
  }

  private boolean fitsAt(Struct source, Struct target, int depth) {
    if (depth > MAX_DEPTH || source.getFieldsCount() == 0 || target.getFieldsCount() == 0) {
      return true;
    }
    // A recursive type meets this comparison again, and may then assume that it holds.
    var comparison = new Comparison(source, target);
    Boolean answer = known.putIfAbsent(comparison, true);
    if (answer == null) {
      answer = compare(source, target, depth + 1);
      known.put(comparison, answer);
    }
    return answer;
  }

  private boolean compare(Struct source, Struct target, int depth) {
    List<Struct> sources = alternatives(source, sourceRoot);
    if (!sources.isEmpty()) {
      return sources.stream().allMatch(alternative -> fitsAt(alternative, target, depth));
    }
    List<Struct> targets = alternatives(target, targetRoot);
    if (!targets.isEmpty()) {
      return targets.stream().anyMatch(alternative -> fitsAt(source, alternative, depth));
    }
    return isSubset(source, target, "type")
        && isSubset(source, target, "enum")
        && fitsAt(child(source, "items"), child(target, "items"), depth)
        && fitsAt(
            child(source, "additionalProperties"), child(target, "additionalProperties"), depth)
        && hasFields(source, target, depth);
  }

  private boolean hasFields(Struct source, Struct target, int depth) {
    if (!source.containsFields("properties")) {
      return true;
    }
    Struct given = child(source, "properties");
    Struct wanted = child(target, "properties");
    return wanted.getFieldsMap().keySet().stream()
        .allMatch(
            name ->
                given.containsFields(name)
                    && fitsAt(child(given, name), child(wanted, name), depth));
  }

  /** The schemas that this one stands for, if it is a reference or a choice. */
  private static List<Struct> alternatives(Struct schema, Struct root) {
    if (schema.containsFields("$ref")) {
      Struct referenced = root;
      for (String step : field(schema, "$ref").getStringValue().split("/")) {
        referenced = step.equals("#") ? root : child(referenced, step);
      }
      return List.of(referenced);
    }
    return Stream.of("anyOf", "oneOf")
        .flatMap(keyword -> values(schema, keyword).stream())
        .map(Value::getStructValue)
        .toList();
  }

  private static boolean isSubset(Struct source, Struct target, String keyword) {
    return !target.containsFields(keyword)
        || Set.copyOf(values(target, keyword)).containsAll(values(source, keyword));
  }

  private static List<Value> values(Struct schema, String keyword) {
    if (!schema.containsFields(keyword)) {
      return List.of();
    }
    Value value = field(schema, keyword);
    return value.hasListValue() ? value.getListValue().getValuesList() : List.of(value);
  }

  private static Struct child(Struct schema, String name) {
    return field(schema, name).getStructValue();
  }

  private static Value field(Struct schema, String name) {
    return schema.getFieldsOrDefault(name, Value.getDefaultInstance());
  }
}
