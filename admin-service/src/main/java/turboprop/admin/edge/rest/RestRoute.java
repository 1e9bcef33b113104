package turboprop.admin.edge.rest;

import com.google.protobuf.Descriptors;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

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
    return template.stream().filter(RestRoute::isField).map(RestRoute::fieldOf).toList();
  }

  /** If the path matches: the segment of each field, still percent-encoded. */
  Optional<Map<String, String>> match(List<String> segments) {
    if (segments.size() != template.size()) {
      return Optional.empty();
    }
    Map<String, String> values = new LinkedHashMap<>();
    for (int i = 0; i < segments.size(); i++) {
      String part = template.get(i);
      if (isField(part) && !segments.get(i).isEmpty()) {
        values.put(fieldOf(part), segments.get(i));
      } else if (!part.equals(segments.get(i))) {
        return Optional.empty();
      }
    }
    return Optional.of(values);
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
