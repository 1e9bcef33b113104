package turboprop.gateway.pod;

import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;

import com.tngtech.archunit.core.importer.ImportOption;
import com.tngtech.archunit.junit.AnalyzeClasses;
import com.tngtech.archunit.junit.ArchTest;
import com.tngtech.archunit.lang.ArchRule;
import java.time.Instant;

@AnalyzeClasses(
    packages = "turboprop.gateway.pod",
    importOptions = ImportOption.DoNotIncludeTests.class)
class PurityTest {
  @ArchTest
  static final ArchRule RULES_NEED_NO_CLUSTER_AND_NO_CLOCK =
      noClasses()
          .that()
          .resideInAnyPackage("..pod.spec", "..pod.state")
          .should()
          .dependOnClassesThat()
          .resideInAnyPackage(
              "io.fabric8.kubernetes.client..",
              "io.smallrye..",
              "java.nio.file",
              "java.util.concurrent")
          .orShould()
          .callMethod(Instant.class, "now");

  @ArchTest
  static final ArchRule THE_HELPER_RUNS_BY_ITSELF =
      noClasses()
          .that()
          .resideInAPackage("..pod.raw")
          .should()
          .dependOnClassesThat()
          .resideInAnyPackage("io.fabric8..", "io.quarkus..", "jakarta..", "org.jboss..");
}
