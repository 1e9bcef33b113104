package turboprop.runtime.config;

import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;

/**
 * What becomes of each key of a configuration. Entries are {@code file: key}, and never a value.
 *
 * @param unchecked keys that a rejection kept the readers from reaching
 * @param rejections one message for each wrong key
 */
public record ConfigReview(
    List<String> used, List<String> ignored, List<String> unchecked, List<String> rejections) {

  public ConfigReview {
    used = List.copyOf(used);
    ignored = List.copyOf(ignored);
    unchecked = List.copyOf(unchecked);
    rejections = List.copyOf(rejections);
  }

  /**
   * Readers stop at the first wrong key. To find them all, each one is set aside as if it were not
   * there, and the readers run again. A key that they cannot do without takes its section with it.
   * This spoils the configuration for any other use.
   */
  public static ConfigReview of(Configuration configuration, Consumer<Configuration> readers) {
    List<String> rejections = new ArrayList<>();
    HiddenKeys hidden = configuration.hiddenKeys();
    while (true) {
      try {
        readers.accept(configuration);
        return sort(configuration, rejections, Fate.IGNORED);
      } catch (ConfigException wrong) {
        if (!hidden.covers(wrong.key())) {
          rejections.add(String.valueOf(wrong.getMessage()));
        }
        if (!hidden.widen(wrong.key())) {
          return sort(configuration, rejections, Fate.UNCHECKED);
        }
      }
    }
  }

  private static ConfigReview sort(
      Configuration configuration, List<String> rejections, Fate ofUnread) {
    List<Finding> findings = new ArrayList<>();
    var walk = new Walk(configuration.hiddenKeys(), ofUnread, findings);
    for (ConfigNode document : configuration.documents()) {
      document.children.forEach(top -> walk.visit(top, top.key, Fate.USED));
    }
    return new ConfigReview(
        keys(findings, Fate.USED),
        keys(findings, Fate.IGNORED),
        keys(findings, Fate.UNCHECKED),
        rejections);
  }

  private static List<String> keys(List<Finding> findings, Fate fate) {
    return findings.stream().filter(found -> found.fate == fate).map(Finding::key).toList();
  }

  private enum Fate {
    USED,
    IGNORED,
    UNCHECKED
  }

  private record Finding(Fate fate, String key) {}

  private record Walk(HiddenKeys hidden, Fate ofUnread, List<Finding> findings) {
    void visit(ConfigNode setting, String path, Fate inherited) {
      if (hidden.isRejected(setting, path)) {
        return;
      }
      Fate fate = inherited == Fate.UNCHECKED ? inherited : fateOf(setting);
      if (setting.children.isEmpty() || !setting.used) {
        findings.add(new Finding(fate, setting.source + ": " + path));
        return;
      }
      for (int i = 0; i < setting.children.size(); i++) {
        visit(setting.children.get(i), path + setting.stepTo(i), fate);
      }
    }

    private Fate fateOf(ConfigNode setting) {
      if (hidden.hides(setting)) {
        return Fate.UNCHECKED;
      }
      return setting.used ? Fate.USED : ofUnread;
    }
  }
}
