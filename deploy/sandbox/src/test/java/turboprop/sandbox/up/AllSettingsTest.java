package turboprop.sandbox.up;

import static org.assertj.core.api.Assertions.assertThat;

import com.tngtech.archunit.core.domain.JavaCodeUnit;
import com.tngtech.archunit.core.domain.JavaMethod;
import com.tngtech.archunit.core.domain.JavaModifier;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;
import turboprop.runtime.config.Configuration;
import turboprop.sandbox.Product;

class AllSettingsTest {
  private static final Path REFERENCE = Path.of("../../docs/reference/configuration.md");

  /** The keys within an entry of a map or list are asked for only if there is such an entry. */
  private static final Path ONE_OF_EACH = Path.of("src/test/resources/one-of-each.yaml");

  /** Two sections with the same keys, documented once. The gateway's own tests check those. */
  private static final String AGENT_SECTIONS = "plugins\\.(agent|connector)-service.*";

  @Test
  void everyAreasSettingsAreChecked() {
    Set<JavaCodeUnit> reached = new HashSet<>();
    follow(Product.CLASSES.get(AllSettings.class).getMethod("check", Configuration.class), reached);

    List<JavaMethod> readers =
        Product.CLASSES.stream()
            .flatMap(type -> type.tryGetMethod("read", Configuration.class).stream())
            .filter(method -> method.getModifiers().contains(JavaModifier.STATIC))
            .toList();
    assertThat(readers).isNotEmpty();
    assertThat(readers).filteredOn(reader -> !reached.contains(reader)).isEmpty();
  }

  @Test
  void everyKeyIsInTheReference() throws IOException {
    Configuration configuration = Configuration.parse("sample", Files.readString(ONE_OF_EACH));
    AllSettings.check(configuration);
    List<String> documented =
        Pattern.compile("`([^`\\s]+)`")
            .matcher(Files.readString(REFERENCE))
            .results()
            .map(code -> code.group(1).replaceAll("<[^>]+>", "*").toLowerCase(Locale.ROOT))
            .toList();

    assertThat(configuration.askedKeys()).contains("turboprop.kafka.partitions");
    assertThat(configuration.askedKeys())
        .filteredOn(key -> !key.matches(AGENT_SECTIONS))
        .filteredOn(key -> documented.stream().noneMatch(entry -> covers(entry, key)))
        .as("keys missing from %s", REFERENCE)
        .isEmpty();
  }

  /** An entry documents its own key, and the sections above it. */
  private static boolean covers(String entry, String key) {
    return entry.matches(Pattern.quote(key.toLowerCase(Locale.ROOT)) + "([.\\[].*)?");
  }

  private static void follow(JavaCodeUnit caller, Set<JavaCodeUnit> reached) {
    if (reached.add(caller)) {
      for (var call : caller.getCallsFromSelf()) {
        call.getTarget().resolveMember().ifPresent(callee -> follow(callee, reached));
      }
    }
  }
}
