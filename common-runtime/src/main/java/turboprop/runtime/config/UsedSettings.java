package turboprop.runtime.config;

import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import turboprop.runtime.config.ConfigNode.Shape;

/** Merges the keys that readers have used into one tree, as if one file had held only those. */
final class UsedSettings {
  private UsedSettings() {}

  static Map<String, Object> map(List<ConfigNode> layers) {
    Map<String, List<ConfigNode>> byKey = new LinkedHashMap<>();
    for (ConfigNode layer : layers) {
      List<ConfigNode> maps = layer.shape == Shape.LIST ? layer.children : List.of(layer);
      maps.stream()
          .flatMap(map -> map.children.stream())
          .filter(UsedSettings::counts)
          .forEach(entry -> byKey.computeIfAbsent(entry.key, key -> new ArrayList<>()).add(entry));
    }
    Map<String, Object> merged = new LinkedHashMap<>();
    byKey.forEach((key, found) -> value(found).ifPresent(value -> merged.put(key, value)));
    return merged;
  }

  private static Optional<Object> value(List<ConfigNode> layers) {
    ConfigNode last = layers.get(layers.size() - 1);
    if (last.shape == Shape.MAP || last.readAsMap) {
      return Optional.<Object>of(map(layers)).filter(map -> !map.equals(Map.of()));
    }
    if (last.shape == Shape.SCALAR) {
      return Optional.of(new ConfigReview.SourcedText(last.source, last.text));
    }
    List<Object> items =
        last.children.stream()
            .filter(UsedSettings::counts)
            .flatMap(item -> value(List.of(item)).stream())
            .toList();
    return Optional.<Object>of(items).filter(list -> !items.isEmpty());
  }

  private static boolean counts(ConfigNode setting) {
    return setting.used && setting.shape != Shape.EMPTY;
  }
}
