package turboprop.gateway.runners.process.program;

import static org.assertj.core.api.Assertions.assertThat;

import flyteidl.core.Secret;
import flyteidl.core.TaskTemplate;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.Optional;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class SecretFilesTest {
  @TempDir Path source;
  @TempDir Path mount;

  @BeforeEach
  void storeTwoVersions() throws IOException {
    Files.writeString(Files.createDirectories(source.resolve("db/v1")).resolve("password"), "old");
    Files.writeString(source.resolve("db/password"), "current");
  }

  @Test
  void aVersionDoesNotReplaceTheFileThatIsRequestedWithoutOne() throws IOException {
    provide(Secret.MountType.FILE, "", "v1");

    assertThat(mount.resolve("db/password")).hasContent("current");
    assertThat(mount.resolve("db/v1/password")).hasContent("old");
  }

  @Test
  void aVersionDoesNotReplaceTheVariableThatIsRequestedWithoutOne() throws IOException {
    assertThat(provide(Secret.MountType.ENV_VAR, "", "v1"))
        .containsEntry("_FSEC_DB_PASSWORD", "current")
        .containsEntry("_FSEC_DB_V1_PASSWORD", "old");
  }

  @Test
  void aVersionThatIsRequestedAloneIsAlsoFoundWithoutItsName() throws IOException {
    assertThat(provide(Secret.MountType.ENV_VAR, "v1")).containsEntry("_FSEC_DB_PASSWORD", "old");
  }

  private Map<String, String> provide(Secret.MountType type, String... versions)
      throws IOException {
    TaskTemplate.Builder template = TaskTemplate.newBuilder();
    for (String version : versions) {
      template
          .getSecurityContextBuilder()
          .addSecretsBuilder()
          .setGroup("db")
          .setGroupVersion(version)
          .setKey("password")
          .setMountRequirement(type);
    }
    return new SecretFiles(Optional.of(source), template.build()).provide(mount);
  }
}
