package turboprop.runtime.config;

import java.util.List;

/**
 * A key of a file with its value, or an element of a list, whose key is empty. Scalars stay text
 * until someone asks for a type, so {@code no}, {@code 010} and {@code "5"} mean what they say.
 */
final class ConfigNode {
  enum Shape {
    EMPTY("nothing"),
    SCALAR("a single value"),
    LIST("a list"),
    MAP("a map");

    final String description;

    Shape(String description) {
      this.description = description;
    }
  }

  final String source;
  final String key;
  final Shape shape;
  final String text;
  final List<ConfigNode> children;

  /** Whether any reader has looked at it. */
  volatile boolean used;

  /** Whether a reader has taken it for a map, whatever its shape. */
  volatile boolean readAsMap;

  ConfigNode(String source, String key, Shape shape, String text, List<ConfigNode> children) {
    this.source = source;
    this.key = key;
    this.shape = shape;
    this.text = text;
    this.children = List.copyOf(children);
  }

  static ConfigNode scalar(String source, String key, String text) {
    return new ConfigNode(source, key, Shape.SCALAR, text, List.of());
  }

  /** What a child adds to this setting's path. */
  String stepTo(int child) {
    return shape == Shape.LIST ? "[" + child + "]" : "." + children.get(child).key;
  }

  /** Helm charts write any of these for a map or list that is not set. */
  boolean isBlank() {
    return children.isEmpty() && text.isEmpty();
  }

  void useAll() {
    used = true;
    children.forEach(ConfigNode::useAll);
  }
}
