package turboprop.runtime.config;

import java.io.IOException;
import java.nio.charset.CharacterCodingException;
import java.nio.file.AccessDeniedException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Properties;
import java.util.Set;
import java.util.SortedSet;
import java.util.TreeSet;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Collectors;

/**
 * The YAML files of one process, merged in order. It remembers what was read, so that once every
 * area has read its settings the rest can be reported. Safe for any thread.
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

  /** These files, under the overrides of this process's system properties and environment. */
  public static Configuration load(List<Path> files) {
    List<ConfigNode> documents = new ArrayList<>();
    files.forEach(file -> documents.addAll(YamlFile.parse(file.toString(), textOf(file))));
    Properties system = System.getProperties();
    Map<String, String> properties =
        system.stringPropertyNames().stream()
            .collect(Collectors.toMap(name -> name, name -> system.getProperty(name, "")));
    return new Configuration(documents, new ConfigOverrides(properties, System.getenv()));
  }

  /** This text and nothing else. */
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
    for (Unused key : unused()) {
      if (key.isOurs() && !hiddenKeys.covers(key.path())) {
        throw new ConfigException(key.source(), key.path(), "is not a known key");
      }
    }
  }

  /**
   * The same, within these sections under {@code turboprop:}. It is for a single service, whose
   * file may also have the sections of the others.
   */
  public void rejectUnknownKeysIn(String... sections) {
    for (Unused key : unused()) {
      String path = key.path().toLowerCase(Locale.ROOT).replaceAll("\\[\\d+]", "");
      if (Arrays.stream(sections).anyMatch(own -> path.startsWith(OWN_SECTION + "." + own + "."))) {
        throw new ConfigException(key.source(), key.path(), "is not a known key");
      }
    }
  }

  /**
   * One line for each of Flyte's sections that nothing has read, or that has keys nothing has read.
   */
  public List<String> warnings() {
    Map<String, List<Unused>> bySection =
        unused().stream()
            .filter(key -> !key.isOurs())
            .collect(Collectors.groupingBy(key -> key.source() + key.section()));
    return bySection.values().stream().map(Configuration::warning).sorted().toList();
  }

  /**
   * Every key asked for, set or not, with {@code *} for a user's key and {@code []} for an index.
   */
  public SortedSet<String> askedKeys() {
    return new TreeSet<>(asked);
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

  private static String textOf(Path file) {
    try {
      return Files.readString(file);
    } catch (NoSuchFileException e) {
      throw new ConfigException(file.toString(), "cannot be read: there is no such file");
    } catch (AccessDeniedException e) {
      throw new ConfigException(file.toString(), "cannot be read: permission denied");
    } catch (CharacterCodingException e) {
      throw new ConfigException(file.toString(), "cannot be read: it is not UTF-8 text");
    } catch (IOException e) {
      throw new ConfigException(file.toString(), "cannot be read: " + e.getMessage());
    }
  }

  private record Unused(String source, String section, String path) {
    /** Also true of {@code turboprop.cluster: x} written as one key, which would be lost. */
    boolean isOurs() {
      return section.equals(OWN_SECTION) || section.startsWith(OWN_SECTION + ".");
    }
  }
}
