package turboprop.runtime.config;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.entry;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ConfigurationTest {
  @TempDir Path folder;

  @Test
  void keysMatchInAnyCaseWhileUsersKeysKeepTheirs() {
    Section section = root("Plugins: {AGENT-service: {Env: {Path: a, PATH: b, x.y: c}}}");
    assertThat(section.stringMap("plugins.agent-service.env"))
        .containsExactly(entry("Path", "a"), entry("PATH", "b"), entry("x.y", "c"));
  }

  @Test
  void aMapMayBeAListOfOneEntryMaps() {
    assertThat(root("types:\n- Spark: a\n- ray: b").stringMap("types"))
        .containsExactly(entry("Spark", "a"), entry("ray", "b"));
  }

  @Test
  void readsWhatWindowsEditorsAndHelmWrite() {
    Section section =
        root("\uFEFFa:\r\n  n: \"5\"\r\n  big: 1e+06\r\n  on: 'true'\r\n  none:\r\n  text: no\r\n");
    assertThat(section.integer("a.n")).contains(5);
    assertThat(section.integer("a.big")).contains(1_000_000);
    assertThat(section.bool("a.on")).contains(true);
    assertThat(section.string("a.text")).contains("no");
    assertThat(section.has("a.none")).isFalse();
    assertThat(section.integer("a.none.deeper", 7)).isEqualTo(7);
    assertThat(root("# nothing\n").has("a")).isFalse();
  }

  @Test
  void ownKeysBeatMergedOnes() {
    Section section = root("base: &base {a: 1, b: 2}\nuse: {b: 3, <<: *base}");
    assertThat(section.stringMap("use")).containsOnly(entry("a", "1"), entry("b", "3"));
  }

  @Test
  void laterFilesMergeMapsAndReplaceLists() throws IOException {
    Path first = Files.writeString(folder.resolve("1.yaml"), "s: {a: 1, b: 1, list: [x, y]}");
    Path second = Files.writeString(folder.resolve("2.yaml"), "S: {B: two, list: [z]}");
    Configuration configuration = Configuration.load(List.of(first, second));
    Section section = configuration.section("s");
    assertThat(section.integer("a")).contains(1);
    assertThat(section.strings("list")).containsExactly("z");
    assertThatThrownBy(() -> section.integer("b"))
        .hasMessage(second + ": s.b: must be a whole number, got 'two'");
    assertThat(configuration.warnings()).isEmpty();
  }

  @ParameterizedTest
  @CsvSource({
    "1h30m, PT1H30M",
    "0.5s, PT0.5S",
    "250ms, PT0.25S",
    "0, PT0S",
    "7d, PT168H",
    "3us, PT0.000003S"
  })
  void readsDurations(String text, Duration expected) {
    assertThat(ValueParsers.duration(text)).isEqualTo(expected);
  }

  @ParameterizedTest
  @CsvSource({"10", "-1s", "1 h", "s", "''", "1h30", "999999999h"})
  void refusesOtherDurations(String text) {
    assertThatThrownBy(() -> ValueParsers.duration(text))
        .isInstanceOf(IllegalArgumentException.class);
  }

  @ParameterizedTest
  @CsvSource({"4096, 4096", "10MB, 10000000", "1Gi, 1073741824", "1.5 KiB, 1536", "2k, 2000"})
  void readsSizes(String text, long expected) {
    assertThat(ValueParsers.bytes(text)).isEqualTo(expected);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
          a: {b: [1]}       | f.yaml: a.b: must be a single value, got a list
          a: 5              | f.yaml: a: must be a map, got a single value
          a: {b: 11}        | f.yaml: a.b: must be at most 10, got '11'
          a: {b: "1\\n2"}   | f.yaml: a.b: must be a whole number, got '1 2'
          just text         | f.yaml: line 1: must be a map of sections, got a single value
          a: &loop [*loop]  | f.yaml: line 1: nests deeper than 50 levels
          a: b: secret      | f.yaml: line 1: not valid YAML: mapping values are not allowed here
          """)
  void aMistakeNamesFileKeyAndCause(String text, String message) {
    assertThatThrownBy(() -> root(text).integer("a.b", 0, 0, 10))
        .isInstanceOf(ConfigException.class)
        .hasMessage(message)
        .hasNoCause();
  }

  @Test
  void refusesAliasesThatMultiply() {
    StringBuilder text = new StringBuilder("k0: &k0 [x, x]\n");
    for (int i = 1; i < 40; i++) {
      text.append("k%d: &k%d [*k%d, *k%d]\n".formatted(i, i, i - 1, i - 1));
    }
    assertThatThrownBy(() -> root(text.toString())).hasMessageContaining("more than 100000 values");
  }

  @Test
  void namesAMissingFile() {
    Path missing = folder.resolve("missing.yaml");
    assertThatThrownBy(() -> Configuration.load(List.of(missing)))
        .hasMessage(missing + ": cannot be read: there is no such file");
  }

  @Test
  void propertiesBeatVariablesWhichBeatFilesForOurKeysOnly() {
    Configuration configuration =
        Configuration.parse("f.yaml", "turboprop: {a: file, twoWords: file, c: file}\nflyte: file")
            .overriddenBy(
                Map.of("turboprop.a", "property", "flyte", "property"),
                Map.of("TURBOPROP_A", "variable", "TURBOPROP_TWO_WORDS", "variable"));
    Section root = configuration.root();
    assertThat(List.of("turboprop.a", "turboprop.twoWords", "turboprop.c", "flyte"))
        .map(root::requiredString)
        .containsExactly("property", "variable", "file", "file");
    assertThatThrownBy(() -> root.integer("turboprop.twoWords"))
        .hasMessageStartingWith("environment variable TURBOPROP_TWO_WORDS: turboprop.twoWords: ");
    configuration.rejectUnknownKeys();
  }

  @Test
  void reportsWhatNothingRead() {
    Configuration configuration =
        Configuration.parse(
            "f.yaml",
            """
            turboprop: {pools: [{size: 1, sise: 2}]}
            logger: {level: 5, show-source: true}
            plugins: {k8s: {a: 1}, spark: {b: 2}, known: {x: {c: 3}}}
            """);
    configuration.root().sections("turboprop.pools").forEach(pool -> pool.integer("size"));
    configuration.root().sectionMap("plugins.known").values().forEach(named -> named.integer("c"));

    assertThat(configuration.warnings())
        .containsExactly(
            "f.yaml: ignoring logger, which Turboprop does not use",
            "f.yaml: ignoring plugins.k8s, plugins.spark, which Turboprop does not use");
    assertThatThrownBy(configuration::rejectUnknownKeys)
        .hasMessage("f.yaml: turboprop.pools[0].sise: is not a known key");
    assertThat(configuration.askedKeys()).contains("turboprop.pools[].size", "plugins.known.*.c");
  }

  private static Section root(String text) {
    return Configuration.parse("f.yaml", text).root();
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
          # the section | its number, in Flyte's sections | the message, in ours
          {b: 1.5}     | 1  | must be a whole number, got '1.5'
          {b: 0x0A}    | 10 | must be a whole number, got '0x0A'
          {b: true}    | 1  | must be a whole number, got 'true'
          {b: ""}      | 7  | must be a whole number, got ''
          ""           | 7  | must be a map, got a single value
          [~, {b: 3}]  | 3  | must be a map, got a list
          {b: 1, B: 2} | 2  | is set twice
          {b: 1, b: 2} | 2  | the key 'b' appears twice
          """)
  void flytesSectionsAreReadAsLenientlyAsByFlyte(String section, int number, String message) {
    assertThat(root("a: " + section).integer("a.b", 7)).isEqualTo(number);
    assertThatThrownBy(() -> root("turboprop: " + section).integer("turboprop.b", 7))
        .isInstanceOf(ConfigException.class)
        .hasMessageEndingWith(message);
  }

  @Test
  void flytesSectionsTakeItsOtherFormsOfListsBooleansAndDurations() {
    Section a =
        root("a: {one: {id: x}, none: {}, t: T, n: n, two: 2, ns: 60000000000, bare: 30}")
            .section("a");

    assertThat(a.sections("one")).map(item -> item.requiredString("id")).containsExactly("x");
    assertThat(a.sections("none")).isEmpty();
    assertThat(a.strings("none")).isEmpty();
    assertThat(List.of("t", "n", "two"))
        .map(key -> a.bool(key).orElseThrow())
        .containsExactly(true, false, true);
    assertThat(a.duration("ns")).contains(Duration.ofMinutes(1));
    assertThatThrownBy(() -> a.duration("bare")).hasMessageContaining("such as 500ms");
  }
}
