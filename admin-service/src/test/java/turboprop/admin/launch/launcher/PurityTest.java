package turboprop.admin.launch.launcher;

import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;

import com.tngtech.archunit.core.importer.ImportOption;
import com.tngtech.archunit.junit.AnalyzeClasses;
import com.tngtech.archunit.junit.ArchTest;
import com.tngtech.archunit.lang.ArchRule;
import java.time.Instant;

@AnalyzeClasses(
    packages = {"turboprop.admin.launch.settings", "turboprop.admin.launch.placement"},
    importOptions = ImportOption.DoNotIncludeTests.class)
class PurityTest {
  @ArchTest
  static final ArchRule CHOICES_NEED_NO_IO_AND_NO_CLOCK =
      noClasses()
          .should()
          .dependOnClassesThat()
          .resideInAnyPackage("io..", "jakarta..", "org.apache.kafka..", "org.hibernate..")
          .orShould()
          .callMethod(Instant.class, "now");
}
