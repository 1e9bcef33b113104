package turboprop.gateway.core.attempt;

import static com.tngtech.archunit.core.domain.JavaClass.Predicates.equivalentTo;
import static com.tngtech.archunit.core.domain.JavaClass.Predicates.resideInAnyPackage;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.classes;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;

import com.tngtech.archunit.core.importer.ImportOption;
import com.tngtech.archunit.junit.AnalyzeClasses;
import com.tngtech.archunit.junit.ArchTest;
import com.tngtech.archunit.lang.ArchRule;
import java.time.Instant;
import java.util.Random;
import turboprop.gateway.core.task.TaskReports;
import turboprop.workflow.Protos;
import turboprop.workflow.Times;

@AnalyzeClasses(
    packages = "turboprop.gateway.core.attempt",
    importOptions = ImportOption.DoNotIncludeTests.class)
class PurityTest {
  @ArchTest
  static final ArchRule NO_INPUT_OR_OUTPUT =
      classes()
          .should()
          .onlyDependOnClassesThat(
              resideInAnyPackage(
                      "java.lang..",
                      "java.time",
                      "java.util",
                      "java.util.function",
                      "java.util.stream",
                      "com.google.protobuf..",
                      "flyteidl..",
                      "turboprop.v1..",
                      "turboprop.state..",
                      "turboprop.runtime.machine",
                      "turboprop.gateway.core.attempt")
                  .or(equivalentTo(TaskReports.class))
                  .or(equivalentTo(Times.class))
                  .or(equivalentTo(Protos.class)));

  @ArchTest
  static final ArchRule NO_CLOCK_OR_CHANCE =
      noClasses()
          .should()
          .callMethod(Instant.class, "now")
          .orShould()
          .callMethod(System.class, "currentTimeMillis")
          .orShould()
          .dependOnClassesThat()
          .areAssignableTo(Random.class);
}
