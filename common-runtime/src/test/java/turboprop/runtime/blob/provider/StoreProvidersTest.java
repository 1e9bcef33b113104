package turboprop.runtime.blob.provider;

import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.tngtech.archunit.core.importer.ClassFileImporter;
import com.tngtech.archunit.core.importer.ImportOption;
import java.nio.file.Path;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import turboprop.runtime.config.Configuration;

class StoreProvidersTest {
  @Test
  void withoutAStorageSectionTheStoreIsAFolderThatOpensOnDemand(@TempDir Path parent) {
    Path root = parent.resolve("blobs");
    var store =
        StoreProviders.read(Configuration.parse("f", "turboprop: {storage: {path: " + root + "}}"));
    assertThat(root).doesNotExist();

    assertThat(store.get().root()).isEqualTo(root.toString());
    assertThat(store.get().urlSigner()).isEmpty();
  }

  @Test
  void anUnknownKindIsRefusedWithTheKindsThatExist() {
    var configuration = Configuration.parse("f", "storage: {stow: {kind: swift}}");

    assertThatThrownBy(() -> StoreProviders.read(configuration))
        .hasMessage(
            "f: storage.stow.kind: must be s3, got 'swift'. Turboprop stores data in S3 or,"
                + " without a storage section, in turboprop.storage.path");
  }

  @Test
  void aPodReachesAUriByItsScheme() {
    var transfers = StoreProviders.podTransfers(Map.of());

    assertThat(transfers.apply("/data/a")).isSameAs(transfers.apply("file:///data/b"));
    assertThatThrownBy(() -> transfers.apply("ftp://data/a"))
        .hasMessage("ftp://data/a is neither in S3 nor in a mounted folder");
  }

  @Test
  void onlyTheListOfProvidersKnowsTheKinds() {
    String[] kinds = {"..blob.s3..", "..blob.folder..", "software.amazon.."};
    noClasses()
        .that()
        .resideOutsideOfPackages(kinds)
        .and()
        .doNotBelongToAnyOf(StoreProviders.class)
        .should()
        .dependOnClassesThat()
        .resideInAnyPackage(kinds)
        .check(
            new ClassFileImporter()
                .withImportOption(new ImportOption.DoNotIncludeTests())
                .importPackages("turboprop.runtime"));
  }
}
