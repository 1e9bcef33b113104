package turboprop.admin.edge.rest;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.protobuf.Descriptors.FieldDescriptor;
import com.google.protobuf.Message;
import java.net.URLDecoder;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import turboprop.admin.base.error.InvalidRequest;
import turboprop.admin.edge.json.JsonReader;
import turboprop.admin.edge.json.ScalarParser;

/** Sets a request's fields from its URL, where they are named by dotted paths. */
final class UrlParameters {
  private UrlParameters() {}

  /** The path overrides the query and the body, so that a request acts on what its URL names. */
  static void bind(RestRoute route, String path, String query, Message.Builder request) {
    Set<String> seen = new HashSet<>();
    for (String pair : query.split("&")) {
      if (!pair.isEmpty()) {
        String[] parts = pair.split("=", 2);
        String name = decode(parts[0]);
        List<FieldDescriptor> fields = resolve(request, name);
        if (!seen.add(name) && !fields.get(fields.size() - 1).isRepeated()) {
          throw refusal(name, "is given twice");
        }
        set(request, name, parts.length == 2 ? decode(keepFilterPluses(name, parts[1])) : "");
      }
    }
    route
        .match(RestRoute.segments(path))
        .orElseThrow()
        .forEach((name, segment) -> set(request, name, decode(segment.replace("+", "%2B"))));
  }

  /** In a URL typed by hand, the plus between two terms of a filter is not meant as a space. */
  private static String keepFilterPluses(String name, String value) {
    return name.equals("filters") ? value.replace(")+", ")%2B") : value;
  }

  private static void set(Message.Builder request, String name, String text) {
    try {
      assign(request, resolve(request, name), text);
    } catch (IllegalArgumentException e) {
      throw refusal(name, String.valueOf(e.getMessage()));
    }
  }

  private static List<FieldDescriptor> resolve(Message.Builder request, String name) {
    List<FieldDescriptor> fields = new ArrayList<>();
    var type = request.getDescriptorForType();
    String[] words = name.split("\\.", -1);
    for (String word : words) {
      String owner = type.getFullName();
      FieldDescriptor field =
          JsonReader.field(type, word)
              .orElseThrow(() -> refusal(name, "is not a field of " + owner));
      fields.add(field);
      boolean isLast = fields.size() == words.length;
      if (isLast != ScalarParser.isScalar(field) || (!isLast && field.isRepeated())) {
        throw refusal(name, "must name a single value, or a list of them");
      }
      type = isLast ? type : field.getMessageType();
    }
    return fields;
  }

  private static void assign(Message.Builder target, List<FieldDescriptor> fields, String text) {
    FieldDescriptor field = fields.get(0);
    if (fields.size() > 1) {
      Message.Builder inner = ((Message) target.getField(field)).toBuilder();
      assign(inner, fields.subList(1, fields.size()), text);
      target.setField(field, inner.build());
    } else if (field.isRepeated()) {
      target.addRepeatedField(field, ScalarParser.parse(field, text));
    } else {
      target.setField(field, ScalarParser.parse(field, text));
    }
  }

  private static String decode(String text) {
    try {
      return URLDecoder.decode(text, UTF_8);
    } catch (IllegalArgumentException e) {
      throw new InvalidRequest("Cannot read the URL: '%s' has a broken %% escape".formatted(text));
    }
  }

  private static InvalidRequest refusal(String name, String problem) {
    return new InvalidRequest(
        "Cannot read the URL: the parameter '%s' %s".formatted(name, problem));
  }
}
