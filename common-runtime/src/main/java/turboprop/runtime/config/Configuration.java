package turboprop.runtime.config;

import java.io.IOException;
import java.nio.charset.CharacterCodingException;
import java.nio.file.AccessDeniedException;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Properties;
import java.util.Set;
import java.util.SortedSet;
import java.util.TreeSet;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Predicate;
import java.util.stream.Collectors;

/**
 * The YAML files of one process, merged in order. It tracks which keys were read, so that the
 * unread ones can be reported afterwards. Thread-safe.
 */
public final class Configuration {
  static final String OWN_SECTION = "turboprop";

  private final List<ConfigNode> documents;
  private final ConfigOverrides overrides;
  private final Set<String> asked = ConcurrentHashMap.newKeySet();
  private final HiddenKeys hiddenKeys = new HiddenKeys();

  private Configuration(List<ConfigNode> documents, ConfigOverrides overrides) {
    this.documents = List.copyOf(documents);
    this.overrides = overrides;
  }

  /** The files that {@code turboprop.config} or {@code TURBOPROP_CONFIG} names, comma-separated. */
  public static Configuration ofThisProcess() {
    String files =
        System.getProperty(
            "turboprop.config", System.getenv().getOrDefault("TURBOPROP_CONFIG", ""));
    return load(
        Arrays.stream(files.split(","))
            .map(String::strip)
            .filter(name -> !name.isEmpty())
            .map(Path::of)
            .toList());
  }

  /** These files, overridden by this process's system properties and environment variables. */
  public static Configuration load(List<Path> files) {
    return of(files.stream().map(ConfigText::read).toList());
  }

  /** Like {@link #load}, for texts that have been read already. */
  public static Configuration of(List<ConfigText> texts) {
    List<ConfigNode> documents = new ArrayList<>();
    texts.forEach(text -> documents.addAll(YamlFile.parse(text.source(), text.yaml())));
    Properties system = System.getProperties();
    Map<String, String> properties =
        system.stringPropertyNames().stream()
            .collect(Collectors.toMap(name -> name, name -> system.getProperty(name, "")));
    return new Configuration(documents, new ConfigOverrides(properties, System.getenv()));
  }

  /** Only this text, without any overrides. */
  public static Configuration parse(String name, String text) {
    return new Configuration(YamlFile.parse(name, text), new ConfigOverrides(Map.of(), Map.of()));
  }

  public Configuration overriddenBy(
      Map<String, String> properties, Map<String, String> environment) {
    return new Configuration(documents, new ConfigOverrides(properties, environment));
  }

  public Section section(String path) {
    return root().section(path);
  }

  public Section root() {
    return new Section(this, "", "", documents);
  }

  /** Throws for the first key under {@code turboprop:} that nothing has read. */
  public void rejectUnknownKeys() {
    rejectUnused(key -> key.isOurs() && !hiddenKeys.covers(key.path()));
  }

  /**
   * Like {@link #rejectUnknownKeys}, but only within these sections under {@code turboprop:}. A
   * single service uses it, since its file may also have the sections of other services.
   */
  public void rejectUnknownKeysIn(String... sections) {
    rejectUnused(key -> Arrays.stream(sections).anyMatch(key::isInOurs));
  }

  /** One warning for each of Flyte's sections that has unread keys. */
  public List<String> warnings() {
    Map<String, List<Unused>> bySection =
        unused().stream()
            .filter(key -> !key.isOurs())
            .collect(Collectors.groupingBy(key -> key.source() + key.section()));
    return bySection.values().stream().map(Configuration::warning).sorted().toList();
  }

  /** Every key that a reader asked for. {@code *} is a map's key, and {@code []} a list's index. */
  public SortedSet<String> askedKeys() {
    return new TreeSet<>(asked);
  }

  /** Whether the path is under {@code turboprop:}, and so not read as leniently as Flyte's. */
  static boolean isOurs(String path) {
    return path.toLowerCase(Locale.ROOT).matches("(?s)" + OWN_SECTION + "([.\\[].*)?");
  }

  void asked(String pattern) {
    asked.add(pattern);
  }

  Optional<ConfigNode> override(String path) {
    return overrides.of(path).filter(value -> !hiddenKeys.covers(path));
  }

  HiddenKeys hiddenKeys() {
    return hiddenKeys;
  }

  List<ConfigNode> documents() {
    return documents;
  }

  private void rejectUnused(Predicate<Unused> isRejected) {
    for (Unused key : unused()) {
      if (isRejected.test(key)) {
        throw new ConfigException(key.source(), key.path(), "is not a known key");
      }
    }
  }

  private static String warning(List<Unused> keys) {
    String paths = keys.stream().map(Unused::path).collect(Collectors.joining(", "));
    return keys.get(0).source() + ": ignoring " + paths + ", which Turboprop does not use";
  }

  private List<Unused> unused() {
    List<Unused> found = new ArrayList<>();
    for (ConfigNode document : documents) {
      document.children.forEach(top -> collectUnused(top, top.key, top.key, found));
    }
    return found;
  }

  private static void collectUnused(
      ConfigNode setting, String section, String path, List<Unused> found) {
    if (!setting.used) {
      found.add(new Unused(setting.source, section.toLowerCase(Locale.ROOT), path));
      return;
    }
    for (int i = 0; i < setting.children.size(); i++) {
      collectUnused(setting.children.get(i), section, path + setting.stepTo(i), found);
    }
  }

  static String whyUnreadable(IOException failure, String wanted) {
    if (failure instanceof NoSuchFileException) {
      return "there is no such file";
    }
    if (failure instanceof AccessDeniedException) {
      return "permission denied";
    }
    return failure instanceof CharacterCodingException
        ? "it is not " + wanted
        : String.valueOf(failure.getMessage());
  }

  private record Unused(String source, String section, String path) {
    /** Includes {@code turboprop.cluster: x} written as one key, which no reader would find. */
    boolean isOurs() {
      return Configuration.isOurs(section);
    }

    boolean isInOurs(String subsection) {
      String plain = path.toLowerCase(Locale.ROOT).replaceAll("\\[\\d+]", "");
      return plain.startsWith(OWN_SECTION + "." + subsection + ".");
    }
  }

  /**
   * Values for keys under {@code turboprop:} that come from outside the files. Names match on their
   * letters and digits alone, so {@code TURBOPROP_KAFKA_BOOTSTRAP_SERVERS} sets {@code
   * turboprop.kafka.bootstrapServers}. A system property beats a variable.
   */
  private static final class ConfigOverrides {
    private final Map<String, ConfigNode> byName = new HashMap<>();

    ConfigOverrides(Map<String, String> properties, Map<String, String> environment) {
      environment.forEach((name, value) -> add("environment variable ", name, value));
      properties.forEach((name, value) -> add("system property ", name, value));
    }

    Optional<ConfigNode> of(String path) {
      return Optional.ofNullable(byName.get(letters(path)));
    }

    private void add(String origin, String name, String value) {
      if (letters(name).startsWith(OWN_SECTION)) {
        byName.put(letters(name), ConfigNode.scalar(origin + name, name, value));
      }
    }

    private static String letters(String name) {
      return name.toLowerCase(Locale.ROOT).replaceAll("[^a-z0-9]", "");
    }
  }
}
