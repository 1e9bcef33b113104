package turboprop.admin.edge.rest;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.protobuf.Descriptors.Descriptor;
import com.google.protobuf.Descriptors.FieldDescriptor;
import io.vertx.core.json.JsonArray;
import io.vertx.core.json.JsonObject;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import turboprop.admin.edge.json.ScalarParser;

/** Describes the {@link RouteTable} in OpenAPI 3.1. */
final class OpenApi {
  private final OpenApiSchemas schemas = new OpenApiSchemas();
  private final JsonObject paths = new JsonObject();
  private final Map<String, RestRoute> firstOfShape = new HashMap<>();
  private final Map<String, Integer> bindings = new HashMap<>();

  private OpenApi() {}

  static byte[] write(String version) {
    var document = new OpenApi();
    RouteTable.all().forEach(document::add);
    return document.whole(version).encode().getBytes(UTF_8);
  }

  private JsonObject whole(String version) {
    var bearer = JsonObject.of("type", "http", "scheme", "bearer", "bearerFormat", "JWT");
    return JsonObject.of(
        "openapi", "3.1.0",
        "info", JsonObject.of("title", "Turboprop", "version", version),
        "servers", JsonArray.of(JsonObject.of("url", "/")),
        // The empty alternative is for an installation without sign-in.
        "security", JsonArray.of(JsonObject.of("token", JsonArray.of()), JsonObject.of()),
        "paths", paths,
        "components",
            JsonObject.of(
                "schemas", schemas.all(), "securitySchemes", JsonObject.of("token", bearer)));
  }

  /** OpenAPI allows a path one set of parameter names, so its routes share the first one's. */
  private void add(RestRoute route) {
    RestRoute first =
        firstOfShape.computeIfAbsent(route.path().replaceAll("\\{[^}]*}", "*"), s -> route);
    if (!paths.containsKey(first.path())) {
      paths.put(first.path(), new JsonObject());
    }
    String name = route.method().getName();
    int binding = bindings.merge(name, 1, Integer::sum);
    JsonObject operation =
        JsonObject.of(
            "operationId", binding == 1 ? name : name + binding,
            "summary", name.replaceAll("(?<=[a-z0-9])(?=[A-Z])", " "),
            "tags", JsonArray.of(route.method().getService().getName()),
            "parameters", parameters(route, first.pathFields()),
            "responses", responses(route));
    if (route.hasBody()) {
      var request = schemas.of(route.method().getInputType());
      operation.put("requestBody", JsonObject.of("content", content("application/json", request)));
    }
    if (route.method().getOptions().getDeprecated()) {
      operation.put("deprecated", true);
    }
    paths.getJsonObject(first.path()).put(route.verb().toLowerCase(Locale.ROOT), operation);
  }

  private JsonArray parameters(RestRoute route, List<String> pathNames) {
    Map<String, FieldDescriptor> fields = new LinkedHashMap<>();
    collect("", route.method().getInputType(), new HashSet<>(), fields);
    JsonArray parameters = new JsonArray();
    for (int i = 0; i < pathNames.size(); i++) {
      FieldDescriptor field = Objects.requireNonNull(fields.remove(route.pathFields().get(i)));
      parameters.add(parameter(pathNames.get(i), "path", schemas.of(field)).put("required", true));
    }
    if (!route.hasBody()) {
      fields.forEach((name, field) -> parameters.add(parameter(name, "query", schemas.of(field))));
    }
    if (route.method().isServerStreaming()) {
      parameters.add(parameter("Last-Event-ID", "header", JsonObject.of("type", "string")));
    }
    return parameters;
  }

  /** The fields that a URL can set. {@code open} holds the enclosing types, to stop recursion. */
  private static void collect(
      String prefix, Descriptor type, Set<Descriptor> open, Map<String, FieldDescriptor> fields) {
    if (!open.add(type)) {
      return;
    }
    for (FieldDescriptor field : type.getFields()) {
      if (ScalarParser.isScalar(field)) {
        fields.put(prefix + field.getName(), field);
      } else if (!field.isRepeated()) {
        collect(prefix + field.getName() + ".", field.getMessageType(), open, fields);
      }
    }
    open.remove(type);
  }

  private JsonObject responses(RestRoute route) {
    Descriptor reply = route.method().getOutputType();
    String events =
        "Server-sent events. The data of each is a %s, until an event named end or error.";
    JsonObject success =
        route.method().isServerStreaming()
            ? response(
                events.formatted(reply.getFullName()), "text/event-stream", schemas.of(reply))
            : response("The reply.", "application/json", schemas.of(reply));
    JsonObject failure = response("A refusal or a failure.", "application/json", schemas.error());
    return JsonObject.of("200", success, "default", failure);
  }

  private static JsonObject response(String description, String mediaType, JsonObject schema) {
    return JsonObject.of("description", description, "content", content(mediaType, schema));
  }

  private static JsonObject parameter(String name, String place, JsonObject schema) {
    return JsonObject.of("name", name, "in", place, "schema", schema);
  }

  private static JsonObject content(String mediaType, JsonObject schema) {
    return JsonObject.of(mediaType, JsonObject.of("schema", schema));
  }
}
