package turboprop.sandbox;

import static com.tngtech.archunit.library.dependencies.SlicesRuleDefinition.slices;
import static org.assertj.core.api.Assertions.assertThat;

import com.tngtech.archunit.core.importer.ClassFileImporter;
import com.tngtech.archunit.lang.ArchRule;
import java.util.Locale;
import org.junit.jupiter.api.Test;

class PackageCyclesTest {
  private static final ArchRule NO_CYCLES = slices().matching("(**)").should().beFreeOfCycles();

  @Test
  void noPackageOfTheProductDependsOnItselfThroughAnother() {
    NO_CYCLES.check(Product.CLASSES);
  }

  @Test
  void theRuleFindsTheCycleBetweenJavaLangAndJavaUtil() {
    var classes = new ClassFileImporter().importClasses(String.class, Locale.class);

    assertThat(NO_CYCLES.evaluate(classes).hasViolation()).isTrue();
  }
}
