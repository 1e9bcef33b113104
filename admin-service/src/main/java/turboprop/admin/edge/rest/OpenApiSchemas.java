package turboprop.admin.edge.rest;

import com.google.protobuf.Descriptors.Descriptor;
import com.google.protobuf.Descriptors.EnumDescriptor;
import com.google.protobuf.Descriptors.EnumValueDescriptor;
import com.google.protobuf.Descriptors.FieldDescriptor;
import com.google.rpc.Status;
import io.vertx.core.json.JsonArray;
import io.vertx.core.json.JsonObject;
import java.util.TreeMap;

/** Collects the JSON Schemas of messages and their parts, as {@code JsonWriter} writes them. */
final class OpenApiSchemas {
  private final JsonObject named = new JsonObject(new TreeMap<>());

  JsonObject all() {
    return named;
  }

  JsonObject error() {
    return of(Status.getDescriptor());
  }

  JsonObject of(Descriptor type) {
    return switch (type.getFullName()) {
      case "google.protobuf.Timestamp" -> typed("string", "date-time");
      case "google.protobuf.Duration" -> typed("string").put("pattern", "^-?[0-9]+(\\.[0-9]+)?s$");
      case "google.protobuf.BoolValue" -> typed("boolean");
      case "google.protobuf.Struct" -> typed("object");
      case "google.protobuf.Any" ->
          typed("object").put("properties", JsonObject.of("@type", typed("string")));
      default -> message(type);
    };
  }

  JsonObject of(FieldDescriptor field) {
    if (field.isMapField()) {
      FieldDescriptor value = field.getMessageType().findFieldByNumber(2);
      return typed("object").put("additionalProperties", single(value));
    }
    return field.isRepeated() ? typed("array").put("items", single(field)) : single(field);
  }

  private JsonObject single(FieldDescriptor field) {
    return switch (field.getType()) {
      case STRING -> typed("string");
      case BOOL -> typed("boolean");
      case BYTES -> typed("string").put("contentEncoding", "base64");
      case ENUM -> choice(field.getEnumType());
      case INT32, SINT32, SFIXED32 -> typed("integer", "int32");
      case UINT32, FIXED32 -> typed("integer", "int64").put("minimum", 0);
      case INT64, SINT64, SFIXED64 -> typed("string", "int64");
      case UINT64, FIXED64 -> typed("string", "uint64");
      case FLOAT, DOUBLE ->
          either(
              typed("number"),
              typed("string").put("enum", JsonArray.of("NaN", "Infinity", "-Infinity")));
      case MESSAGE, GROUP -> of(field.getMessageType());
    };
  }

  private JsonObject message(Descriptor type) {
    if (!named.containsKey(type.getFullName())) {
      JsonObject properties = new JsonObject();
      // Register the message before its fields, since they may refer back to it.
      named.put(
          type.getFullName(),
          typed("object").put("properties", properties).put("additionalProperties", false));
      type.getFields().forEach(field -> properties.put(field.getName(), property(field)));
    }
    return reference(type.getFullName());
  }

  private JsonObject property(FieldDescriptor field) {
    boolean isNullWhenUnset = field.hasPresence() && field.getContainingOneof() == null;
    JsonObject schema = isNullWhenUnset ? either(of(field), typed("null")) : of(field);
    if (field.getRealContainingOneof() != null) {
      schema.put(
          "description",
          "One of the choices for '%s'.".formatted(field.getRealContainingOneof().getName()));
    }
    return field.getOptions().getDeprecated() ? schema.put("deprecated", true) : schema;
  }

  private JsonObject choice(EnumDescriptor type) {
    var names = type.getValues().stream().map(EnumValueDescriptor::getName).toList();
    named.put(type.getFullName(), typed("string").put("enum", new JsonArray(names)));
    return reference(type.getFullName());
  }

  private static JsonObject reference(String name) {
    return JsonObject.of("$ref", "#/components/schemas/" + name);
  }

  private static JsonObject either(JsonObject one, JsonObject other) {
    return JsonObject.of("anyOf", JsonArray.of(one, other));
  }

  private static JsonObject typed(String type) {
    return JsonObject.of("type", type);
  }

  private static JsonObject typed(String type, String format) {
    return typed(type).put("format", format);
  }
}
