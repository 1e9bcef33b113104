package turboprop.admin.edge.rest;

import com.google.protobuf.Descriptors;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/**
 * One HTTP binding of an RPC.
 *
 * @param template the path's segments, each a literal or a field's path in braces
 * @param hasBody whether the body holds the request
 */
public record RestRoute(
    Descriptors.MethodDescriptor method, String verb, List<String> template, boolean hasBody) {

  public String fullMethodName() {
    return method.getService().getFullName() + "/" + method.getName();
  }

  String path() {
    return String.join("/", template);
  }

  List<String> pathFields() {
    List<String> fields = new ArrayList<>();
    template.stream().filter(RestRoute::isField).forEach(part -> fields.add(fieldOf(part)));
    return fields;
  }

  boolean matches(List<String> segments) {
    if (segments.size() != template.size()) {
      return false;
    }
    for (int i = 0; i < segments.size(); i++) {
      String part = template.get(i);
      if (isField(part) ? segments.get(i).isEmpty() : !part.equals(segments.get(i))) {
        return false;
      }
    }
    return true;
  }

  /** For a path that matches: each field's segment, still percent-encoded. */
  Map<String, String> capture(List<String> segments) {
    Map<String, String> values = new LinkedHashMap<>();
    for (int i = 0; i < segments.size(); i++) {
      if (isField(template.get(i))) {
        values.put(fieldOf(template.get(i)), segments.get(i));
      }
    }
    return values;
  }

  static List<String> segments(String path) {
    return List.of(path.split("/", -1));
  }

  private static boolean isField(String part) {
    return part.startsWith("{");
  }

  private static String fieldOf(String part) {
    return part.substring(1, part.length() - 1);
  }
}
