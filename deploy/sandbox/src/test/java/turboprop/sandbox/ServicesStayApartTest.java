package turboprop.sandbox;

import static com.tngtech.archunit.core.domain.JavaClass.Predicates.equivalentTo;
import static com.tngtech.archunit.core.domain.JavaClass.Predicates.resideInAPackage;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;
import static com.tngtech.archunit.library.Architectures.layeredArchitecture;

import com.tngtech.archunit.core.domain.JavaClasses;
import org.junit.jupiter.api.Test;
import turboprop.workflow.Protos;

/** Only here are all the modules on one class path, where one could reach into another. */
class ServicesStayApartTest {
  private final JavaClasses classes = Product.CLASSES;

  @Test
  void servicesShareOnlyTheCommonModules() {
    layeredArchitecture()
        .consideringOnlyDependenciesInLayers()
        .layer("admin")
        .definedBy("turboprop.admin..")
        .layer("propeller")
        .definedBy("turboprop.propeller..")
        .layer("gateway")
        .definedBy("turboprop.gateway..")
        .layer("workflow")
        .definedBy("turboprop.workflow..")
        .layer("runtime")
        .definedBy("turboprop.runtime..")
        .layer("embedded")
        .definedBy("turboprop.embedded..")
        .layer("cli")
        .definedBy("turboprop.cli..")
        .whereLayer("cli")
        .mayOnlyAccessLayers("workflow", "runtime")
        .whereLayer("admin")
        .mayOnlyAccessLayers("workflow", "runtime")
        .whereLayer("propeller")
        .mayOnlyAccessLayers("workflow", "runtime")
        .whereLayer("gateway")
        .mayOnlyAccessLayers("workflow", "runtime")
        .whereLayer("workflow")
        .mayNotAccessAnyLayer()
        .whereLayer("runtime")
        .mayNotAccessAnyLayer()
        .whereLayer("embedded")
        .mayNotAccessAnyLayer()
        // The limits on parsing are the same everywhere. The runtime knows nothing else of
        // workflows.
        .ignoreDependency(resideInAPackage("turboprop.runtime.."), equivalentTo(Protos.class))
        .check(classes);
  }

  @Test
  void theCommandUsesNothingOfTheServicesButTheirSettings() {
    noClasses()
        .that()
        .resideInAPackage("turboprop.sandbox..")
        .and()
        .doNotHaveSimpleName("AllSettings")
        .should()
        .dependOnClassesThat()
        .resideInAnyPackage("turboprop.admin..", "turboprop.propeller..", "turboprop.gateway..")
        .check(classes);
  }

  @Test
  void clientCommandsStartNoServer() {
    noClasses()
        .that()
        .resideInAPackage("turboprop.cli..")
        .should()
        .dependOnClassesThat()
        .resideInAnyPackage("io.quarkus..", "turboprop.embedded", "turboprop.sandbox..")
        .check(classes);
  }
}
