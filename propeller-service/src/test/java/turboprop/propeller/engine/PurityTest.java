package turboprop.propeller.engine;

import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.classes;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;
import static com.tngtech.archunit.library.dependencies.SlicesRuleDefinition.slices;

import com.tngtech.archunit.base.DescribedPredicate;
import com.tngtech.archunit.core.domain.JavaAccess;
import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import com.tngtech.archunit.core.importer.ImportOption;
import java.util.Set;
import org.junit.jupiter.api.Test;

class PurityTest {
  private static final JavaClasses ENGINE =
      new ClassFileImporter()
          .withImportOption(new ImportOption.DoNotIncludeTests())
          .importPackages("turboprop.propeller.engine");

  @Test
  void usesOnlyTheJdkProtobufTheWorkflowModelAndTheMachineVocabulary() {
    classes()
        .should()
        .onlyDependOnClassesThat()
        .resideInAnyPackage(
            "turboprop.propeller.engine..",
            "turboprop.workflow..",
            "turboprop.runtime.machine",
            "turboprop.v1",
            "turboprop.state.v1",
            "flyteidl.core",
            "com.google.protobuf",
            "org.jspecify.annotations",
            "java.lang",
            "java.math",
            "java.time",
            "java.util",
            "java.util.function",
            "java.util.stream")
        .check(ENGINE);
  }

  @Test
  void hasNoThreadsRandomnessOrAccessToTheSystem() {
    noClasses()
        .should()
        .dependOnClassesThat()
        .haveNameMatching(
            "java\\..*\\.(System|Runtime|Thread|Process.*|Clock|.*Random|UUID|Date|Timer)")
        .check(ENGINE);
  }

  @Test
  void readsNoClock() {
    noClasses()
        .should()
        .accessTargetWhere(
            DescribedPredicate.describe("it is time or chance", PurityTest::isImpure))
        .check(ENGINE);
  }

  @Test
  void packagesHaveNoCycles() {
    slices().matching("turboprop.propeller.(**)").should().beFreeOfCycles().check(ENGINE);
  }

  /** So a new kind of node changes none of these packages. */
  @Test
  void onlyTheEngineKnowsTheHandlers() {
    noClasses()
        .that()
        .resideInAnyPackage("..run", "..restore", "..reconcile", "..plan")
        .should()
        .dependOnClassesThat()
        .resideInAPackage("..engine.handler")
        .check(ENGINE);
  }

  private static boolean isImpure(JavaAccess<?> access) {
    return access.getTargetOwner().getPackageName().startsWith("java.")
        && Set.of("now", "random", "shuffle").contains(access.getName());
  }
}
