package turboprop.admin.catalog.project;

import flyteidl.admin.GetDomainRequest;
import flyteidl.admin.GetDomainsResponse;
import flyteidl.admin.Project;
import flyteidl.admin.ProjectGetRequest;
import flyteidl.admin.ProjectListRequest;
import flyteidl.admin.ProjectRegisterRequest;
import flyteidl.admin.ProjectRegisterResponse;
import flyteidl.admin.ProjectUpdateResponse;
import flyteidl.admin.Projects;
import flyteidl.service.MutinyAdminServiceGrpc.AdminServiceImplBase;
import io.quarkus.reactive.datasource.ReactiveDataSource;
import io.smallrye.mutiny.Uni;
import io.vertx.mutiny.sqlclient.Pool;
import jakarta.enterprise.inject.Typed;
import jakarta.inject.Singleton;
import turboprop.admin.base.api.Caller;
import turboprop.admin.base.api.RpcProvider;
import turboprop.admin.base.listing.Fields;
import turboprop.admin.base.listing.ListSchema;
import turboprop.admin.base.listing.Page;

@Singleton
@Typed(RpcProvider.class)
final class ProjectRpcs extends AdminServiceImplBase implements RpcProvider {
  private static final ListSchema PROJECTS =
      ListSchema.of(
          "project",
          "admin.projects",
          Fields.of()
              .text("id", "id")
              .text("identifier", "id")
              .text("name", "name")
              .text("description", "description")
              .enumNumber("state", "state", Project.ProjectState.getDescriptor())
              .timestamp("created_at", "created_at")
              .timestamp("updated_at", "updated_at"),
          "id");

  private final ProjectStore projects;
  private final Pool pool;

  ProjectRpcs(ProjectStore projects, @ReactiveDataSource("admin") Pool pool) {
    this.projects = projects;
    this.pool = pool;
  }

  @Override
  public Uni<ProjectRegisterResponse> registerProject(ProjectRegisterRequest request) {
    return projects
        .register(request.getProject())
        .replaceWith(ProjectRegisterResponse.getDefaultInstance());
  }

  @Override
  public Uni<ProjectUpdateResponse> updateProject(Project request) {
    return projects.update(request).replaceWith(ProjectUpdateResponse.getDefaultInstance());
  }

  @Override
  public Uni<Project> getProject(ProjectGetRequest request) {
    return projects.get(request.getId()).map(this::withDomains);
  }

  @Override
  public Uni<GetDomainsResponse> getDomains(GetDomainRequest request) {
    return Uni.createFrom()
        .item(GetDomainsResponse.newBuilder().addAllDomains(projects.domains()).build());
  }

  @Override
  public Uni<Projects> listProjects(ProjectListRequest request) {
    int limit = request.getLimit() == 0 ? Integer.MAX_VALUE : request.getLimit();
    var query =
        PROJECTS.query(request.getFilters(), request.getSortBy(), limit, request.getToken());
    query.whereVisible("id", Caller.current().permissions());
    if (request.getFilters().isEmpty()) {
      query.where("state <> ?", Project.ProjectState.ARCHIVED_VALUE);
    }
    return Page.fetch(
            pool,
            query,
            "id, name, description, labels, state",
            row -> withDomains(ProjectStore.read(row)))
        .map(page -> page.into(Projects.newBuilder()::addAllProjects).build());
  }

  private Project withDomains(Project project) {
    return project.toBuilder().addAllDomains(projects.domains()).build();
  }
}
