package turboprop.gateway.runners.pod.namespace;

import flyteidl.core.WorkflowExecutionIdentifier;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.TreeMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import turboprop.gateway.core.task.Attempt;
import turboprop.gateway.pod.spec.PodMetadata;
import turboprop.runtime.config.Configuration;
import turboprop.runtime.config.Section;

/**
 * Flyte's {@code cluster_resources}: a folder of manifests, and values for their placeholders.
 *
 * @param refreshInterval how long it is trusted that a namespace is still as it was set up
 */
public record NamespaceTemplates(
    Path folder,
    Map<String, String> common,
    Map<String, Map<String, String>> byDomain,
    Duration refreshInterval) {
  private static final Pattern PLACEHOLDER = Pattern.compile("\\{\\{\\s*+([\\w.-]++)\\s*+}}");

  /** Attributes come through the API, and must not be able to add a field or an object. */
  private static final Pattern ONE_WORD = Pattern.compile("[\\w./:@+=-]*");

  public static Optional<NamespaceTemplates> read(
      Configuration configuration, Map<String, String> environment) {
    Section section = configuration.section("cluster_resources");
    Map<String, String> common = values(section.sectionMap("templateData"), environment);
    Map<String, Map<String, String>> byDomain = new HashMap<>();
    section
        .sectionMap("customData")
        .forEach((domain, data) -> byDomain.put(domain, values(data.asMap(), environment)));
    Duration interval = section.positiveDuration("refreshInterval", Duration.ofMinutes(1));
    return section
        .nonEmptyString("templatePath")
        .map(path -> new NamespaceTemplates(Path.of(path), common, Map.copyOf(byDomain), interval));
  }

  /** The manifests by file name, in the order of applying. They are read anew each time. */
  public Map<String, String> files() {
    try (Stream<Path> entries = Files.list(folder)) {
      Map<String, String> texts = new TreeMap<>();
      for (Path file : entries.filter(Files::isRegularFile).toList()) {
        String name = file.getFileName().toString();
        if (name.endsWith(".yaml") || name.endsWith(".yml")) {
          texts.put(name, Files.readString(file));
        }
      }
      return texts;
    } catch (IOException e) {
      throw new UncheckedIOException(
          "Cannot read the templates in cluster_resources.templatePath: " + e, e);
    }
  }

  /** Throws {@link IllegalArgumentException} for a value that is missing or not one word. */
  String render(String file, String text, Attempt attempt) {
    WorkflowExecutionIdentifier id = attempt.execution().getId();
    Map<String, String> identity =
        Map.of(
            "namespace",
            PodMetadata.namespace(attempt),
            "project",
            id.getProject(),
            "domain",
            id.getDomain());
    List<Map<String, String>> users =
        List.of(identity, attempt.settings().getClusterResourcesMap());
    List<Map<String, String>> operators =
        List.of(byDomain.getOrDefault(id.getDomain(), Map.of()), common);
    return PLACEHOLDER
        .matcher(text)
        .replaceAll(
            match -> {
              String key = match.group(1);
              return Matcher.quoteReplacement(
                  first(users, key)
                      .map(value -> oneWord(key, value))
                      .or(() -> first(operators, key))
                      .orElseThrow(
                          () ->
                              new IllegalArgumentException(
                                  "%s needs a value for '%s'".formatted(file, key))));
            });
  }

  /** Leaves out the values, which may be private. */
  @Override
  public String toString() {
    return "Templates in " + folder;
  }

  private static Optional<String> first(List<Map<String, String>> sources, String key) {
    return sources.stream().map(source -> source.get(key)).filter(Objects::nonNull).findFirst();
  }

  private static String oneWord(String key, String value) {
    if (!ONE_WORD.matcher(value).matches()) {
      throw new IllegalArgumentException(
          "the attribute '%s' may hold only letters, digits and _./:@+=-, got '%.100s'"
              .formatted(key, value));
    }
    return value;
  }

  private static Map<String, String> values(
      Map<String, Section> sources, Map<String, String> environment) {
    Map<String, String> values = new HashMap<>();
    sources.forEach(
        (key, source) ->
            values.put(
                key,
                source
                    .string("value")
                    .or(() -> source.string("valueFrom.env").map(environment::get))
                    .or(() -> source.value("valueFrom.filePath", NamespaceTemplates::content))
                    .orElseThrow(
                        () ->
                            source.invalid(
                                "needs a value, a valueFrom.filePath, or a valueFrom.env that is set"))));
    return Map.copyOf(values);
  }

  private static String content(String path) {
    try {
      return Files.readString(Path.of(path)).strip();
    } catch (IOException e) {
      throw new IllegalArgumentException("cannot be read: " + e, e);
    }
  }
}
