package turboprop.runtime.blob.provider;

import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.tngtech.archunit.core.importer.ClassFileImporter;
import com.tngtech.archunit.core.importer.ImportOption;
import java.io.File;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import turboprop.runtime.config.Configuration;

class StoreProvidersTest {
  @Test
  void withoutAStorageSectionTheStoreIsAFolderThatOpensOnDemand(@TempDir Path parent) {
    Path root = parent.resolve("blobs");
    var store =
        StoreProviders.read(Configuration.parse("f", "turboprop: {storage: {path: " + root + "}}"));
    assertThat(root).doesNotExist();

    assertThat(store.get().root()).isEqualTo(root.toString());
    assertThat(store.get().downloadSigner()).isEmpty();
  }

  @Test
  void anUnknownKindIsRefusedWithTheKindsThatExist() {
    var configuration = Configuration.parse("f", "storage: {stow: {kind: swift}}");

    assertThatThrownBy(() -> StoreProviders.read(configuration))
        .hasMessage(
            "f: storage.stow.kind: must be s3 or google or azure, got 'swift'. Turboprop stores"
                + " data in S3, Google Cloud Storage, Azure Blob Storage or, without a storage section, in turboprop.storage.path");
  }

  @Test
  void aPodReachesAUriByItsScheme() {
    var transfers = StoreProviders.podTransfers(Map.of());

    assertThat(transfers.apply("/data/a")).isSameAs(transfers.apply("file:///data/b"));
    assertThatThrownBy(() -> transfers.apply("ftp://data/a"))
        .hasMessage(
            "ftp://data/a is neither in S3 nor in Google Cloud Storage nor in Azure Blob Storage nor in a mounted folder");
  }

  /** As in the wheel. It also shows that no other start pays for loading them. */
  @ParameterizedTest
  @CsvSource({"google, Google Cloud Storage", "azure, Azure Blob Storage"})
  void withoutItsClientAKindIsCheckedButCannotBeOpened(String kind, String label) throws Exception {
    List<URL> rest = new ArrayList<>();
    for (String entry : System.getProperty("java.class.path").split(File.pathSeparator)) {
      if (!entry.matches(
          ".*/(com/azure|com/google/(cloud|auth|http-client)|io/projectreactor)/.*")) {
        rest.add(Path.of(entry).toUri().toURL());
      }
    }
    String text =
        "storage: {container: data, stow: {kind: %s, config: {account: one, endpoint: 'http://127.0.0.1:1', key: aHVzaA==}}}"
            .formatted(kind);
    try (var loader =
        new URLClassLoader(rest.toArray(URL[]::new), ClassLoader.getPlatformClassLoader())) {
      Class<?> type = loader.loadClass(Configuration.class.getName());
      Object configuration =
          type.getMethod("parse", String.class, String.class).invoke(null, "f", text);
      var store =
          (Supplier<?>)
              loader
                  .loadClass(StoreProviders.class.getName())
                  .getMethod("read", type)
                  .invoke(null, configuration);

      assertThatThrownBy(store::get)
          .hasMessage(
              "f: storage.stow.kind: the wheel turboprop-server has no client for %s. Use the tarball or the images",
              label);
    }
  }

  @Test
  void onlyTheListOfProvidersKnowsTheKinds() {
    String[] kinds = {
      "..blob.s3..",
      "..blob.gcs..",
      "..blob.azure..",
      "..blob.folder..",
      "software.amazon..",
      "com.google.cloud..",
      "com.azure.."
    };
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
