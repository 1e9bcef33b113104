package turboprop.admin.catalog.project;

import flyteidl.admin.Domain;
import flyteidl.admin.InactiveProject;
import flyteidl.admin.Project;
import io.quarkus.runtime.StartupEvent;
import io.smallrye.mutiny.Uni;
import jakarta.enterprise.event.Observes;
import jakarta.inject.Singleton;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import turboprop.admin.base.error.AlreadyExists;
import turboprop.admin.base.error.InvalidRequest;
import turboprop.admin.base.error.NotFound;
import turboprop.admin.base.orm.HibernateSessions;
import turboprop.runtime.config.Configuration;

/** The projects. Nothing is cached, so archiving one takes effect on every replica at once. */
@Singleton
public final class ProjectStore {
  private static final Duration SEED_TIMEOUT = Duration.ofMinutes(1);

  private final HibernateSessions sessions;
  private final ProjectSettings settings;

  ProjectStore(HibernateSessions sessions, Configuration configuration) {
    this.sessions = sessions;
    this.settings = ProjectSettings.read(configuration);
  }

  /** The project, if it takes new work in this domain. As in Flyte, all else is invalid. */
  public Uni<Project> requireActive(String project, String domain) {
    return requireKnown(project, domain).invoke(ProjectStore::checkActive);
  }

  public Uni<Project> requireActive(String project) {
    return requireKnown(project).invoke(ProjectStore::checkActive);
  }

  public Uni<Project> requireKnown(String project, String domain) {
    List<String> known = domains().stream().map(Domain::getId).toList();
    return known.contains(domain)
        ? requireKnown(project)
        : Uni.createFrom()
            .failure(
                new InvalidRequest(
                    "There is no domain '%s': the domains are %s".formatted(domain, known)));
  }

  public Uni<Project> requireKnown(String project) {
    return find(project).map(found -> found.orElseThrow(() -> new InvalidRequest(absent(project))));
  }

  List<Domain> domains() {
    return settings.domains();
  }

  Uni<Project> get(String id) {
    return find(id).map(found -> found.orElseThrow(() -> new NotFound(absent(id))));
  }

  Uni<Void> register(Project project) {
    ProjectRules.checkNew(project);
    var taken = new AlreadyExists("Project '%s' already exists".formatted(project.getId()));
    return sessions.writeAlone(
        lockOf(project),
        session ->
            session
                .get(ProjectRow.class, project.getId())
                .onItem()
                .ifNotNull()
                .failWith(() -> taken)
                .chain(() -> session.insert(new ProjectRow(project, Instant.now()))));
  }

  Uni<Void> update(Project edits) {
    ProjectRules.check(edits);
    return sessions.writeAlone(
        lockOf(edits),
        session ->
            session
                .get(ProjectRow.class, edits.getId())
                .onItem()
                .ifNull()
                .failWith(() -> new NotFound(absent(edits.getId())))
                .chain(row -> session.update(row.edit(edits, Instant.now()))));
  }

  void seed(@Observes StartupEvent start) {
    for (String id : settings.seeds()) {
      Project project = Project.newBuilder().setId(id).setName(id).build();
      find(id)
          .chain(found -> found.isPresent() ? Uni.createFrom().voidItem() : register(project))
          .onFailure(AlreadyExists.class)
          .recoverWithNull()
          .await()
          .atMost(SEED_TIMEOUT);
    }
  }

  private Uni<Optional<Project>> find(String id) {
    if (!ProjectRules.isId(id)) {
      return Uni.createFrom().item(Optional.empty());
    }
    return sessions
        .read(session -> session.get(ProjectRow.class, id))
        .map(row -> Optional.ofNullable(row).map(ProjectRow::toProject));
  }

  private static void checkActive(Project project) {
    if (project.getState() != Project.ProjectState.ACTIVE) {
      throw new InvalidRequest(
          "Project '%s' is not active: it is %s".formatted(project.getId(), project.getState()),
          InactiveProject.newBuilder().setId(project.getId()).build());
    }
  }

  private static String lockOf(Project project) {
    return "project " + project.getId();
  }

  private static String absent(String id) {
    return "There is no project '%s'".formatted(id);
  }
}
