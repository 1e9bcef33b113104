package turboprop.admin.catalog.project;

import static io.grpc.Status.Code.ALREADY_EXISTS;
import static io.grpc.Status.Code.INVALID_ARGUMENT;
import static io.grpc.Status.Code.NOT_FOUND;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static turboprop.admin.testing.AdminClient.refused;

import flyteidl.admin.Domain;
import flyteidl.admin.Labels;
import flyteidl.admin.Project;
import flyteidl.admin.Project.ProjectState;
import flyteidl.admin.ProjectGetRequest;
import flyteidl.admin.ProjectListRequest;
import flyteidl.admin.ProjectRegisterRequest;
import io.quarkus.test.junit.QuarkusTest;
import jakarta.inject.Inject;
import java.util.List;
import org.junit.jupiter.api.Test;
import turboprop.admin.base.error.InvalidRequest;
import turboprop.admin.testing.AdminClient;

@QuarkusTest
class ProjectStoreTest {
  @Inject AdminClient client;
  @Inject ProjectStore projects;

  @Test
  void aSeededProjectHasTheDefaultDomains() {
    assertThat(get("flytesnacks").getDomainsList())
        .extracting(Domain::getId)
        .containsExactly("development", "staging", "production");
  }

  @Test
  void anIdIsRegisteredOnce() {
    String id = client.newProject();
    refused(ALREADY_EXISTS, () -> register(Project.newBuilder().setId(id).setName("Other")));
    assertThat(get(id).getName()).isEqualTo("Scratch");
  }

  @Test
  void aWrongProjectIsRefusedWithTheReason() {
    var sound = Project.newBuilder().setId("never-stored").setName("Name").build();
    refused(INVALID_ARGUMENT, () -> register(sound.toBuilder().setId("Not A Label")))
        .contains("its id must be");
    refused(INVALID_ARGUMENT, () -> register(sound.toBuilder().clearName()))
        .contains("needs a name");
    refused(INVALID_ARGUMENT, () -> register(sound.toBuilder().setName("é".repeat(33))))
        .contains("64 bytes");
    refused(INVALID_ARGUMENT, () -> register(sound.toBuilder().setDescription("a\0b")))
        .contains("NUL");
    refused(
            INVALID_ARGUMENT,
            () -> register(sound.toBuilder().addDomains(Domain.getDefaultInstance())))
        .contains("domains");
    refused(
            INVALID_ARGUMENT,
            () ->
                register(sound.toBuilder().setLabels(Labels.newBuilder().putValues("team", "a b"))))
        .contains("'team'");
    refused(NOT_FOUND, () -> get("never-stored"));
    refused(NOT_FOUND, () -> client.admin().updateProject(sound));
  }

  @Test
  void anUpdateKeepsWhatItLeavesOut() {
    String id = client.newProject();
    var labels = Labels.newBuilder().putValues("example.com/team", "ml").build();
    client.admin().updateProject(Project.newBuilder().setId(id).setLabels(labels).build());
    client.admin().updateProject(Project.newBuilder().setId(id).setDescription("new").build());

    assertThat(get(id))
        .extracting(Project::getName, Project::getDescription, Project::getLabels)
        .containsExactly("Scratch", "new", labels);
  }

  @Test
  void anArchivedProjectIsHiddenAndTakesNoWork() {
    String id = client.newProject();
    assertThat(listed("")).contains(id).isSorted();
    client
        .admin()
        .updateProject(Project.newBuilder().setId(id).setState(ProjectState.ARCHIVED).build());

    assertThat(listed("")).doesNotContain(id);
    assertThat(listed("eq(identifier," + id + ")+eq(project.state,1)")).containsExactly(id);
    assertThatThrownBy(() -> projects.requireActive(id, "development").await().indefinitely())
        .isInstanceOf(InvalidRequest.class)
        .hasMessageContaining("not active");
  }

  private void register(Project.Builder project) {
    client.admin().registerProject(ProjectRegisterRequest.newBuilder().setProject(project).build());
  }

  private Project get(String id) {
    return client.admin().getProject(ProjectGetRequest.newBuilder().setId(id).build());
  }

  private List<String> listed(String filters) {
    var request = ProjectListRequest.newBuilder().setFilters(filters).build();
    return client.admin().listProjects(request).getProjectsList().stream()
        .map(Project::getId)
        .toList();
  }
}
