package turboprop.runtime.config;

import java.io.StringReader;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.yaml.snakeyaml.LoaderOptions;
import org.yaml.snakeyaml.Yaml;
import org.yaml.snakeyaml.constructor.SafeConstructor;
import org.yaml.snakeyaml.error.MarkedYAMLException;
import org.yaml.snakeyaml.error.YAMLException;
import org.yaml.snakeyaml.nodes.MappingNode;
import org.yaml.snakeyaml.nodes.Node;
import org.yaml.snakeyaml.nodes.NodeTuple;
import org.yaml.snakeyaml.nodes.ScalarNode;
import org.yaml.snakeyaml.nodes.SequenceNode;
import org.yaml.snakeyaml.nodes.Tag;
import turboprop.runtime.config.ConfigNode.Shape;

/** Turns YAML text into settings, with aliases and merge keys expanded. No tag builds an object. */
final class YamlFile {
  private static final int MAX_DEPTH = 50;
  private static final int MAX_VALUES = 100_000;

  private final String name;
  private int values;

  private YamlFile(String name) {
    this.name = name;
  }

  /** One map for each document that is not empty. */
  static List<ConfigNode> parse(String name, String text) {
    try {
      return new YamlFile(name).documents(text);
    } catch (MarkedYAMLException e) {
      // Not the exception's own message, which quotes the line and so perhaps a password.
      String cause = "not valid YAML: " + e.getProblem();
      throw e.getProblemMark() == null
          ? new ConfigException(name, cause)
          : new ConfigException(name, "line " + (e.getProblemMark().getLine() + 1), cause);
    } catch (YAMLException e) {
      throw new ConfigException(name, "not valid YAML: " + e.getMessage());
    }
  }

  private List<ConfigNode> documents(String text) {
    LoaderOptions options = new LoaderOptions();
    options.setMaxAliasesForCollections(MAX_VALUES);
    List<ConfigNode> documents = new ArrayList<>();
    for (Node node : new Yaml(new SafeConstructor(options)).composeAll(new StringReader(text))) {
      ConfigNode document = convert("", node, 0, false);
      if (document.shape == Shape.MAP) {
        documents.add(document);
      } else if (document.shape != Shape.EMPTY) {
        throw at(node, "must be a map of sections, got " + document.shape.description);
      }
    }
    return documents;
  }

  private ConfigNode convert(String key, Node node, int depth, boolean isOurs) {
    if (depth > MAX_DEPTH) {
      throw at(node, "nests deeper than " + MAX_DEPTH + " levels");
    }
    if (++values > MAX_VALUES) {
      throw at(node, "the file expands to more than " + MAX_VALUES + " values");
    }
    if (node instanceof MappingNode map) {
      return new ConfigNode(name, key, Shape.MAP, "", entries(map, depth, isOurs));
    }
    if (node instanceof SequenceNode list) {
      List<ConfigNode> items =
          list.getValue().stream().map(n -> convert("", n, depth + 1, isOurs)).toList();
      return new ConfigNode(name, key, Shape.LIST, "", items);
    }
    return node.getTag().equals(Tag.NULL)
        ? new ConfigNode(name, key, Shape.EMPTY, "", List.of())
        : ConfigNode.scalar(name, key, ((ScalarNode) node).getValue());
  }

  /** Flyte's charts write some keys twice, and the later one counts. Our own are refused. */
  private List<ConfigNode> entries(MappingNode map, int depth, boolean inOurs) {
    Map<String, ConfigNode> entries = new LinkedHashMap<>();
    List<ConfigNode> inherited = new ArrayList<>();
    for (NodeTuple tuple : map.getValue()) {
      if (!(tuple.getKeyNode() instanceof ScalarNode key)) {
        throw at(tuple.getKeyNode(), "a key must be text");
      }
      boolean isOurs = depth == 0 ? Configuration.isOurs(key.getValue()) : inOurs;
      ConfigNode value = convert(key.getValue(), tuple.getValueNode(), depth + 1, isOurs);
      if (key.getTag().equals(Tag.MERGE)) {
        inherited.addAll(merged(key, value));
      } else if (entries.put(value.key, value) != null && isOurs) {
        throw at(key, "the key '" + value.key + "' appears twice");
      }
    }
    inherited.forEach(entry -> entries.putIfAbsent(entry.key, entry));
    return List.copyOf(entries.values());
  }

  private List<ConfigNode> merged(Node mergeKey, ConfigNode value) {
    List<ConfigNode> maps = value.shape == Shape.LIST ? value.children : List.of(value);
    if (maps.stream().anyMatch(map -> map.shape != Shape.MAP)) {
      throw at(mergeKey, "'<<' takes a map or a list of maps");
    }
    return maps.stream().flatMap(map -> map.children.stream()).toList();
  }

  private ConfigException at(Node node, String cause) {
    return new ConfigException(name, "line " + (node.getStartMark().getLine() + 1), cause);
  }
}
