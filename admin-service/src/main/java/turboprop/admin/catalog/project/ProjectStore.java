package turboprop.admin.catalog.project;

import flyteidl.admin.Domain;
import flyteidl.admin.InactiveProject;
import flyteidl.admin.Labels;
import flyteidl.admin.Project;
import io.quarkus.reactive.datasource.ReactiveDataSource;
import io.quarkus.runtime.StartupEvent;
import io.smallrye.mutiny.Uni;
import io.vertx.mutiny.sqlclient.Pool;
import io.vertx.mutiny.sqlclient.Row;
import jakarta.enterprise.event.Observes;
import jakarta.inject.Singleton;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import turboprop.admin.base.error.AlreadyExists;
import turboprop.admin.base.error.ApiError;
import turboprop.admin.base.error.InvalidRequest;
import turboprop.admin.base.error.NotFound;
import turboprop.admin.base.rows.Statements;
import turboprop.admin.base.rows.Stored;
import turboprop.runtime.config.Configuration;

/** The projects. Nothing is cached, so archiving one takes effect on every replica at once. */
@Singleton
public final class ProjectStore {
  private static final Duration SEED_TIMEOUT = Duration.ofMinutes(1);

  private static final String INSERT =
      """
      insert into admin.projects (id, name, description, labels, state, created_at, updated_at)
      values ($1, $2, $3, $4, $5, now(), now()) on conflict do nothing
      """;

  // flytectl sends only the state and the fields that were edited.
  private static final String UPDATE =
      """
      update admin.projects set name = coalesce(nullif($2, ''), name),
        description = coalesce(nullif($3, ''), description), labels = coalesce($4, labels),
        state = $5, updated_at = now()
      where id = $1
      """;

  private final Pool pool;
  private final ProjectSettings settings;

  ProjectStore(@ReactiveDataSource("admin") Pool pool, Configuration configuration) {
    this.pool = pool;
    this.settings = ProjectSettings.read(configuration);
  }

  /** The project, if it takes new work in this domain. As in Flyte, all else is invalid. */
  public Uni<Project> requireActive(String project, String domain) {
    return requireKnown(project, domain).invoke(ProjectStore::checkActive);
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
    return save(
        INSERT,
        project,
        project.getLabels(),
        new AlreadyExists("Project '%s' already exists".formatted(project.getId())));
  }

  Uni<Void> update(Project edits) {
    ProjectRules.check(edits);
    return save(
        UPDATE,
        edits,
        edits.hasLabels() ? edits.getLabels() : null,
        new NotFound(absent(edits.getId())));
  }

  void seed(@Observes StartupEvent start) {
    for (Project project : settings.seeds()) {
      find(project.getId())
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
    return Statements.first(pool, "select * from admin.projects where id = $1", id)
        .map(found -> found.map(ProjectStore::read));
  }

  public static void checkActive(Project project) {
    if (project.getState() != Project.ProjectState.ACTIVE) {
      throw new InvalidRequest(
          "Project '%s' is not active: it is %s".formatted(project.getId(), project.getState()),
          InactiveProject.newBuilder().setId(project.getId()).build());
    }
  }

  private Uni<Void> save(
      String statement, Project project, @Nullable Labels labels, ApiError ifUnchanged) {
    return Statements.change(
            pool,
            statement,
            project.getId(),
            project.getName(),
            project.getDescription(),
            labels,
            project.getStateValue())
        .chain(
            changed ->
                changed == 0 ? Uni.createFrom().failure(ifUnchanged) : Uni.createFrom().voidItem());
  }

  static Project read(Row row) {
    return Project.newBuilder()
        .setId(row.getString("id"))
        .setName(row.getString("name"))
        .setDescription(row.getString("description"))
        .setLabels(Stored.message(row, "labels", Labels.parser()))
        .setStateValue(row.getInteger("state"))
        .build();
  }

  private static String absent(String id) {
    return "There is no project '%s'".formatted(id);
  }
}
