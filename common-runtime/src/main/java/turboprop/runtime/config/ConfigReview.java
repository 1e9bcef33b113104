package turboprop.runtime.config;

import com.google.common.collect.ArrayListMultimap;
import com.google.common.collect.ListMultimap;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;

/**
 * What {@code turboprop check-config} works from: which keys are used, ignored or rejected.
 *
 * @param unchecked keys that the readers did not reach because of a rejection
 * @param rejections one message for each wrong key
 * @param settings all keys but the ignored, merged into maps, lists and {@link SourcedText}s
 */
public record ConfigReview(
    List<ReviewedKey> used,
    List<ReviewedKey> ignored,
    List<ReviewedKey> unchecked,
    List<String> rejections,
    Map<String, Object> settings) {

  /** A key with nothing below it. Its text is empty if it has no value, or an empty map or list. */
  public record ReviewedKey(String source, String path, String text) {
    /** Leaves out the value, which may be private. */
    @Override
    public String toString() {
      return source + ": " + path;
    }
  }

  public record SourcedText(String source, String text) {
    /** Leaves out the text, which may be private. */
    @Override
    public String toString() {
      return "a value of " + source;
    }
  }

  /**
   * Readers stop at the first wrong key. To find all of them, this hides each wrong key and runs
   * the readers again. If the key is required, its whole section is hidden next. The configuration
   * cannot be used afterwards.
   */
  public static ConfigReview of(Configuration configuration, Consumer<Configuration> readers) {
    List<String> rejections = new ArrayList<>();
    HiddenKeys hidden = configuration.hiddenKeys();
    while (true) {
      try {
        readers.accept(configuration);
        return sort(configuration, rejections, Status.IGNORED);
      } catch (ConfigException wrong) {
        if (!hidden.covers(wrong.key())) {
          rejections.add(String.valueOf(wrong.getMessage()));
        }
        if (!hidden.widen(wrong.key())) {
          return sort(configuration, rejections, Status.UNCHECKED);
        }
      }
    }
  }

  private static ConfigReview sort(
      Configuration configuration, List<String> rejections, Status ofUnread) {
    ListMultimap<Status, ReviewedKey> keys = ArrayListMultimap.create();
    var walk = new Walk(configuration.hiddenKeys(), ofUnread, keys);
    for (ConfigNode document : configuration.documents()) {
      document.children.forEach(top -> walk.visit(top, top.key, Status.USED));
    }
    return new ConfigReview(
        List.copyOf(keys.get(Status.USED)),
        List.copyOf(keys.get(Status.IGNORED)),
        List.copyOf(keys.get(Status.UNCHECKED)),
        List.copyOf(rejections),
        UsedSettings.map(configuration.documents()));
  }

  private enum Status {
    USED,
    IGNORED,
    UNCHECKED
  }

  private record Walk(HiddenKeys hidden, Status ofUnread, ListMultimap<Status, ReviewedKey> keys) {
    void visit(ConfigNode setting, String path, Status inherited) {
      if (hidden.isRejected(setting, path)) {
        return;
      }
      Status status = inherited == Status.USED ? statusOf(setting) : inherited;
      if (setting.children.isEmpty()) {
        keys.put(status, new ReviewedKey(setting.source, path, setting.text));
      }
      for (int i = 0; i < setting.children.size(); i++) {
        visit(setting.children.get(i), path + setting.stepTo(i), status);
      }
    }

    private Status statusOf(ConfigNode setting) {
      if (hidden.hides(setting)) {
        return Status.UNCHECKED;
      }
      return setting.used ? Status.USED : ofUnread;
    }
  }
}
