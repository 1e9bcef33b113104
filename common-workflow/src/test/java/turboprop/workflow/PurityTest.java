package turboprop.workflow;

import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.classes;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;
import static com.tngtech.archunit.library.dependencies.SlicesRuleDefinition.slices;

import com.tngtech.archunit.base.DescribedPredicate;
import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import com.tngtech.archunit.core.importer.ImportOption;
import java.util.Set;
import org.junit.jupiter.api.Test;

class PurityTest {
  private static final JavaClasses MODULE =
      new ClassFileImporter()
          .withImportOption(new ImportOption.DoNotIncludeTests())
          .importPackages("turboprop.workflow");

  @Test
  void usesOnlyTheJdkProtobufAndMsgpack() {
    classes()
        .should()
        .onlyDependOnClassesThat()
        .resideInAnyPackage(
            "turboprop.workflow..",
            "turboprop.v1",
            "flyteidl.core",
            "java..",
            "com.google.protobuf",
            "org.msgpack..",
            "org.jspecify..")
        .check(MODULE);
  }

  @Test
  void hasNoRandomnessThreadsOrIo() {
    noClasses()
        .should()
        .dependOnClassesThat()
        .haveNameMatching(
            "java\\.(net|sql|nio\\.file|nio\\.channels|util\\.concurrent|util\\.logging|util\\.random)\\..*"
                + "|java\\.io\\.(File|RandomAccess|Console).*|java\\.lang\\.(System|Runtime|Thread|Process.*)"
                + "|java\\.time\\.Clock|java\\..*(Random|UUID|Date)")
        .check(MODULE);
  }

  @Test
  void readsNoClock() {
    noClasses()
        .should()
        .accessTargetWhere(
            DescribedPredicate.describe(
                "it is the time, or chance",
                access -> Set.of("now", "random", "shuffle").contains(access.getName())))
        .check(MODULE);
  }

  @Test
  void packagesHaveNoCycles() {
    slices().matching("turboprop.(**)").should().beFreeOfCycles().check(MODULE);
  }
}
