package turboprop.runtime.config;

import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import turboprop.runtime.config.ConfigNode.Shape;

/**
 * One path in the merged configuration files. It may be set in none of them.
 *
 * <p>A key may be a dotted path and matches in any letter case. Where several files set it, maps
 * merge and otherwise the last file wins. A key without a value counts as not set. Every getter
 * throws {@link ConfigException} for a value of the wrong form.
 *
 * <p>Outside {@code turboprop:}, a value may also have any form that Flyte converts: one entry for
 * a list, empty text for no value, or one of {@link WeakValues}.
 */
public final class Section {
  private final Configuration configuration;
  private final String path;

  /** The path as documented, with {@code *} for a map's key and {@code []} for a list's index. */
  private final String pattern;

  /** Each file's value at this path. The last one has the highest precedence. */
  private final List<ConfigNode> layers;

  Section(Configuration configuration, String path, String pattern, List<ConfigNode> layers) {
    this.configuration = configuration;
    this.path = path;
    this.pattern = pattern;
    this.layers = List.copyOf(layers);
  }

  public String path() {
    return path;
  }

  public boolean isPresent() {
    return !layers.isEmpty();
  }

  public boolean has(String key) {
    Section target = section(key);
    return target.isPresent() || configuration.override(target.path).isPresent();
  }

  public Section section(String key) {
    Section section = this;
    for (String name : key.split("\\.")) {
      section = section.child(name);
    }
    return section;
  }

  /** Reads a single value with a parser, which may throw {@link IllegalArgumentException}. */
  public <T> Optional<T> value(String key, Function<String, T> parser) {
    return leaf(key).asValue(parser);
  }

  public Optional<String> string(String key) {
    return value(key, text -> text);
  }

  public String string(String key, String fallback) {
    return string(key).orElse(fallback);
  }

  /** Treats an empty string as not set, which is how Helm charts write an unset value. */
  public Optional<String> nonEmptyString(String key) {
    return string(key).filter(text -> !text.isEmpty());
  }

  public <T> T required(String key, Function<String, T> parser) {
    return value(key, parser).orElseThrow(() -> invalid(key, "must be set"));
  }

  public String requiredString(String key) {
    return string(key)
        .filter(text -> !text.isBlank())
        .orElseThrow(() -> invalid(key, "must be set"));
  }

  public Optional<Integer> integer(String key) {
    return integerWithin(key, Integer.MIN_VALUE, Integer.MAX_VALUE);
  }

  public int integer(String key, int fallback) {
    return integer(key).orElse(fallback);
  }

  public int integer(String key, int fallback, int min, int max) {
    return integerWithin(key, min, max).orElse(fallback);
  }

  private Optional<Integer> integerWithin(String key, int min, int max) {
    return weakValue(key, WeakValues::integer, text -> ValueParsers.integer(text, min, max));
  }

  private <T> Optional<T> weakValue(
      String key, UnaryOperator<String> conversion, Function<String, T> parser) {
    Section leaf = leaf(key);
    return leaf.asValue(leaf.isFlytes() ? parser.compose(conversion) : parser);
  }

  public double decimal(String key, double fallback) {
    return value(key, ValueParsers::decimal).orElse(fallback);
  }

  public Optional<Boolean> bool(String key) {
    return weakValue(key, WeakValues::bool, ValueParsers::bool);
  }

  public boolean bool(String key, boolean fallback) {
    return bool(key).orElse(fallback);
  }

  public Optional<Duration> duration(String key) {
    return weakValue(key, WeakValues::duration, ValueParsers::duration);
  }

  public Duration duration(String key, Duration fallback) {
    return duration(key).orElse(fallback);
  }

  public Duration positiveDuration(String key, Duration fallback) {
    Duration duration = duration(key, fallback);
    if (duration.isZero()) {
      throw invalid(key, "must be longer than zero");
    }
    return duration;
  }

  public long bytes(String key, long fallback) {
    return value(key, ValueParsers::bytes).orElse(fallback);
  }

  /** A list of text. A single value is split at its commas. */
  public List<String> strings(String key) {
    Section leaf = leaf(key);
    if (leaf.isPresent() && leaf.strongest().shape == Shape.SCALAR) {
      return Arrays.stream(leaf.strongest().text.split(","))
          .map(String::strip)
          .filter(item -> !item.isEmpty())
          .toList();
    }
    return leaf.asList().stream().flatMap(item -> item.asString().stream()).toList();
  }

  /** A map of text, whose keys the user chooses. The keys keep their letter case. */
  public Map<String, String> stringMap(String key) {
    Map<String, String> values = new LinkedHashMap<>();
    leaf(key).asMap().forEach((name, value) -> values.put(name, value.asString().orElse("")));
    return Collections.unmodifiableMap(values);
  }

  /** A map of sections, whose keys the user chooses. The keys keep their letter case. */
  public Map<String, Section> sectionMap(String key) {
    return leaf(key).asMap();
  }

  public List<Section> sections(String key) {
    return leaf(key).asList();
  }

  /** The exception that rejects a key's value. */
  public ConfigException invalid(String key, String cause) {
    Section target = leaf(key);
    return new ConfigException(target.isPresent() ? target.source() : source(), target.path, cause);
  }

  /** The exception that rejects this section. */
  public ConfigException invalid(String cause) {
    return new ConfigException(source(), path, cause);
  }

  /** This section as a single value. */
  private <T> Optional<T> asValue(Function<String, T> parser) {
    if (layers.isEmpty()) {
      return Optional.empty();
    }
    try {
      return Optional.of(parser.apply(require(strongest(), Shape.SCALAR).text));
    } catch (IllegalArgumentException e) {
      if (isFlytes() && strongest().isBlank()) {
        return Optional.empty();
      }
      throw invalid(String.valueOf(e.getMessage()));
    }
  }

  private Optional<String> asString() {
    return asValue(text -> text);
  }

  public List<Section> asList() {
    if (layers.isEmpty()) {
      return List.of();
    }
    layers.subList(0, layers.size() - 1).forEach(ConfigNode::useAll);
    List<Section> items = new ArrayList<>();
    for (ConfigNode item : items(strongest())) {
      items.add(over(path + "[" + items.size() + "]", pattern + "[]", List.of(item)));
    }
    return items.stream().filter(Section::isVisible).toList();
  }

  private List<ConfigNode> items(ConfigNode list) {
    if (list.shape != Shape.LIST && isFlytes()) {
      return list.isBlank() ? List.of() : List.of(list);
    }
    return require(list, Shape.LIST).children;
  }

  private boolean isFlytes() {
    return !Configuration.isOurs(path);
  }

  /** This section as a map of the user's own keys, in the order written. */
  public Map<String, Section> asMap() {
    Map<String, List<ConfigNode>> byName = new LinkedHashMap<>();
    for (ConfigNode layer : layers) {
      for (ConfigNode entry : entries(layer)) {
        byName.computeIfAbsent(entry.key, name -> new ArrayList<>()).add(entry);
      }
    }
    Map<String, Section> sections = new LinkedHashMap<>();
    byName.forEach(
        (name, found) -> sections.put(name, over(path + "." + name, pattern + ".*", found)));
    sections.values().removeIf(section -> !section.isVisible());
    return Collections.unmodifiableMap(sections);
  }

  /** This section as maps, lists and text, for a value whose schema is another system's. */
  public Optional<Object> asTree() {
    configuration.asked(pattern);
    return isPresent() ? Optional.of(tree()) : Optional.empty();
  }

  private Object tree() {
    return switch (strongest().shape) {
      case LIST -> asList().stream().filter(Section::isPresent).map(Section::tree).toList();
      case MAP -> {
        Map<String, Object> fields = new LinkedHashMap<>();
        asMap().entrySet().stream()
            .filter(field -> field.getValue().isPresent())
            .forEach(field -> fields.put(field.getKey(), field.getValue().tree()));
        yield fields;
      }
      default -> strongest().text;
    };
  }

  private boolean isVisible() {
    return !configuration.hiddenKeys().covers(path);
  }

  private Section leaf(String key) {
    Section leaf = section(key);
    configuration.asked(leaf.pattern);
    return configuration
        .override(leaf.path)
        .map(
            override -> {
              leaf.layers.forEach(ConfigNode::useAll);
              return over(leaf.path, leaf.pattern, List.of(override));
            })
        .orElse(leaf);
  }

  private Section child(String name) {
    String childPath = join(path, name);
    List<ConfigNode> found = new ArrayList<>();
    for (ConfigNode layer : layers) {
      List<ConfigNode> matches =
          entries(layer).stream().filter(entry -> entry.key.equalsIgnoreCase(name)).toList();
      if (matches.size() > 1 && Configuration.isOurs(childPath)) {
        throw new ConfigException(layer.source, childPath, "is set twice");
      }
      found.addAll(matches);
    }
    return over(childPath, join(pattern, name), found);
  }

  private Section over(String childPath, String childPattern, List<ConfigNode> found) {
    found.forEach(setting -> setting.used = true);
    List<ConfigNode> set =
        configuration.hiddenKeys().visible(childPath, found).stream()
            .filter(setting -> setting.shape != Shape.EMPTY)
            .toList();
    return new Section(configuration, childPath, childPattern, set);
  }

  /** Flyte's files write a map as a list of one-entry maps where the keys must keep their case. */
  private List<ConfigNode> entries(ConfigNode layer) {
    List<ConfigNode> maps = layer.shape == Shape.LIST ? layer.children : List.of(layer);
    List<ConfigNode> entries = new ArrayList<>();
    layer.readAsMap = true;
    for (ConfigNode map : maps) {
      if (map.shape != Shape.MAP && !(isFlytes() && map.isBlank())) {
        throw mismatch(layer, Shape.MAP);
      }
      map.used = true;
      entries.addAll(map.children);
    }
    return entries;
  }

  private ConfigNode require(ConfigNode setting, Shape shape) {
    if (setting.shape != shape) {
      throw mismatch(setting, shape);
    }
    return setting;
  }

  private ConfigException mismatch(ConfigNode setting, Shape wanted) {
    return new ConfigException(
        setting.source,
        path,
        "must be " + wanted.description + ", got " + setting.shape.description);
  }

  private ConfigNode strongest() {
    return layers.get(layers.size() - 1);
  }

  private String source() {
    return isPresent() ? strongest().source : "configuration";
  }

  private static String join(String parent, String name) {
    return parent.isEmpty() ? name : parent + "." + name;
  }
}
