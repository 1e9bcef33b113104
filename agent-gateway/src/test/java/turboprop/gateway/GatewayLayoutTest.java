package turboprop.gateway;

import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;
import static com.tngtech.archunit.library.dependencies.SlicesRuleDefinition.slices;

import com.tngtech.archunit.core.importer.ImportOption;
import com.tngtech.archunit.junit.AnalyzeClasses;
import com.tngtech.archunit.junit.ArchTest;
import com.tngtech.archunit.lang.ArchRule;
import java.time.Instant;

@AnalyzeClasses(
    packages = "turboprop.gateway",
    importOptions = ImportOption.DoNotIncludeTests.class)
class GatewayLayoutTest {
  @ArchTest
  static final ArchRule NO_CYCLES =
      slices().matching("turboprop.gateway.(**)").should().beFreeOfCycles();

  @ArchTest
  static final ArchRule ONLY_THE_WIRING_KNOWS_RUNNERS =
      noClasses()
          .that()
          .resideOutsideOfPackages("..gateway.runners..", "..gateway.wiring")
          .should()
          .dependOnClassesThat()
          .resideInAnyPackage("..gateway.runners..", "..gateway.wiring");

  @ArchTest
  static final ArchRule RUNNERS_STAY_APART =
      slices().matching("turboprop.gateway.runners.(*)..").should().notDependOnEachOther();

  @ArchTest
  static final ArchRule RUNNERS_DO_NOT_REACH_INTO_THE_SERVICE =
      noClasses()
          .that()
          .resideInAPackage("..gateway.runners..")
          .should()
          .dependOnClassesThat()
          .resideInAnyPackage("..core.attempt", "..core.service", "..gateway.wiring");

  @ArchTest
  static final ArchRule THE_CORE_KNOWS_NO_PODS =
      noClasses()
          .that()
          .resideInAPackage("..gateway.core..")
          .should()
          .dependOnClassesThat()
          .resideInAnyPackage("io.fabric8..", "..gateway.pod..");

  @ArchTest
  static final ArchRule POD_RULES_NEED_NO_CLUSTER_AND_NO_CLOCK =
      noClasses()
          .that()
          .resideInAnyPackage("..pod.spec", "..pod.state", "..pod.kind")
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
  static final ArchRule AGENT_RULES_DO_NO_IO_AND_READ_NO_CLOCK =
      noClasses()
          .that()
          .haveNameMatching(
              ".*[.](Agent(Health|Listing|Replies|Requests)|TokenBucket|PollSchedule|RoutingRules)")
          .should()
          .dependOnClassesThat()
          .resideInAnyPackage(
              "io.smallrye..", "io.netty..", "java.nio.file..", "turboprop.runtime..")
          .orShould()
          .callMethod(Instant.class, "now")
          .orShould()
          .callMethod(System.class, "nanoTime");

  @ArchTest
  static final ArchRule THE_HELPER_RUNS_BY_ITSELF =
      noClasses()
          .that()
          .resideInAPackage("..pod.raw")
          .should()
          .dependOnClassesThat()
          .resideInAnyPackage("io.fabric8..", "io.quarkus..", "jakarta..", "org.jboss..");
}
