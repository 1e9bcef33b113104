package turboprop.gateway.agent;

import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;

import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import java.time.Instant;
import org.junit.jupiter.api.Test;

class PureRulesTest {
  @Test
  void theRulesDoNoInputOrOutputAndReadNoClock() throws ClassNotFoundException {
    JavaClasses rules =
        new ClassFileImporter()
            .importClasses(
                Health.class,
                Listing.class,
                Verdicts.class,
                Requests.class,
                Pace.class,
                Patience.class,
                Class.forName("turboprop.gateway.routing.Routes"));
    noClasses()
        .should()
        .dependOnClassesThat()
        .resideInAnyPackage("io.smallrye..", "io.netty..", "java.nio.file..", "turboprop.runtime..")
        .orShould()
        .callMethod(Instant.class, "now")
        .orShould()
        .callMethod(System.class, "nanoTime")
        .check(rules);
  }
}
