package turboprop.admin.catalog.attribute;

import flyteidl.admin.MatchableAttributesConfiguration;
import flyteidl.admin.MatchableResource;
import flyteidl.admin.MatchingAttributes;
import flyteidl.admin.Project;
import flyteidl.admin.TaskResourceSpec;
import io.quarkus.reactive.datasource.ReactiveDataSource;
import io.smallrye.mutiny.Uni;
import io.vertx.mutiny.sqlclient.Pool;
import io.vertx.mutiny.sqlclient.Row;
import io.vertx.mutiny.sqlclient.SqlClient;
import jakarta.enterprise.inject.Instance;
import jakarta.inject.Singleton;
import java.util.List;
import java.util.Optional;
import turboprop.admin.base.error.InvalidRequest;
import turboprop.admin.base.error.NotFound;
import turboprop.admin.base.rows.Statements;
import turboprop.admin.base.rows.Stored;
import turboprop.admin.catalog.project.LabelRules;
import turboprop.admin.catalog.project.ProjectStore;
import turboprop.workflow.compiler.Quantity;

/** The stored attributes. Nothing is cached, so a change holds for the very next launch. */
@Singleton
public final class AttributeStore {
  // Every launch reads them, and most end up in its "accepted" event.
  private static final int MAX_BYTES = 64 * 1024;

  private static final String NEAREST =
      """
      select attributes from admin.attributes
      where project = $1 and domain in ('', $2) and workflow in ('', $3) and resource_type = $4
      order by workflow = '', domain = '' limit 1
      """;
  private static final String ONE =
      " from admin.attributes where (project, domain, workflow, resource_type) = ($1, $2, $3, $4)";
  private static final String SAVE =
      """
      insert into admin.attributes (project, domain, workflow, resource_type, attributes)
      values ($1, $2, $3, $4, $5)
      on conflict (project, domain, workflow, resource_type) do update set attributes = excluded.attributes
      """;
  private static final String LIST =
      """
      select * from admin.attributes where resource_type = $1
      order by workflow = '', domain = '', project, domain, workflow
      """;
  private static final String LOCK = "select 1 from pg_advisory_xact_lock(hashtextextended($1, 0))";

  private final Pool pool;
  private final ProjectStore projects;
  private final Instance<AttributeCheck> checks;

  AttributeStore(
      @ReactiveDataSource("admin") Pool pool,
      ProjectStore projects,
      Instance<AttributeCheck> checks) {
    this.pool = pool;
    this.projects = projects;
    this.checks = checks;
  }

  /** The most specific attribute of this type that applies to the workflow. */
  public Uni<Optional<MatchingAttributes>> nearest(
      String project, String domain, String workflow, MatchableResource type) {
    if (type == MatchableResource.UNRECOGNIZED) {
      return Uni.createFrom().item(Optional.empty());
    }
    return Statements.first(pool, NEAREST, project, domain, workflow, type.getNumber())
        .map(found -> found.map(AttributeStore::value));
  }

  /** Reads a row of the table. */
  public static MatchableAttributesConfiguration read(Row row) {
    return MatchableAttributesConfiguration.newBuilder()
        .setProject(row.getString("project"))
        .setDomain(row.getString("domain"))
        .setWorkflow(row.getString("workflow"))
        .setAttributes(value(row))
        .build();
  }

  /** The scope's own attribute, or else that of the nearest scope around it. */
  Uni<Optional<MatchingAttributes>> find(AttributeScope scope, MatchableResource type) {
    return known(scope)
        .chain(() -> nearest(scope.project(), scope.domain(), scope.workflow(), type));
  }

  Uni<MatchingAttributes> get(AttributeScope scope, MatchableResource type) {
    return find(scope, type).map(found -> found.orElseThrow(() -> absent(scope, type)));
  }

  Uni<Void> update(AttributeScope scope, MatchingAttributes update) {
    int type = AttributeKinds.typeOf(update).getNumber();
    return known(scope)
        .invoke(ProjectStore::checkActive)
        .invoke(() -> check(scope, update))
        .chain(() -> pool.withTransaction(sql -> merge(sql, scope, type, update)));
  }

  /** Leaves the attributes of narrower scopes. */
  Uni<Void> delete(AttributeScope scope, MatchableResource type) {
    return known(scope)
        .chain(
            () ->
                Statements.change(
                    pool, "delete" + ONE, scope.rowKey(AttributeKinds.numberOf(type))))
        .chain(
            deleted ->
                deleted == 0
                    ? Uni.createFrom().failure(absent(scope, type))
                    : Uni.createFrom().voidItem());
  }

  Uni<List<MatchableAttributesConfiguration>> list(MatchableResource type) {
    return Statements.list(pool, LIST, AttributeStore::read, AttributeKinds.numberOf(type));
  }

  private void check(AttributeScope scope, MatchingAttributes update) {
    LabelRules.check(scope.toString(), update.getWorkflowExecutionConfig().getLabels());
    checkQuantities(scope, update.getTaskResourceAttributes().getDefaults());
    checkQuantities(scope, update.getTaskResourceAttributes().getLimits());
    checks.forEach(check -> check.check(scope.project(), scope.domain(), update));
  }

  private static void checkQuantities(AttributeScope scope, TaskResourceSpec resources) {
    resources
        .getAllFields()
        .forEach(
            (field, text) -> {
              try {
                Quantity.parse(text.toString());
              } catch (IllegalArgumentException e) {
                throw new InvalidRequest(
                    "Cannot save the task resources of %s: %s must be a quantity like 500m or 2Gi, got '%s'"
                        .formatted(scope, field.getName(), text));
              }
            });
  }

  /** The advisory lock also orders two updates of an attribute that has no row yet. */
  private static Uni<Void> merge(
      SqlClient sql, AttributeScope scope, int type, MatchingAttributes update) {
    return Statements.run(sql, LOCK, "attributes of " + scope)
        .chain(
            () ->
                Statements.first(
                    sql, "select attributes" + ONE + " for update", scope.rowKey(type)))
        .map(stored -> stored.map(row -> AttributeKinds.updated(value(row), update)).orElse(update))
        .invoke(merged -> checkSize(scope, merged.getSerializedSize()))
        .chain(
            merged ->
                Statements.run(
                    sql, SAVE, scope.project(), scope.domain(), scope.workflow(), type, merged));
  }

  private static void checkSize(AttributeScope scope, int bytes) {
    if (bytes > MAX_BYTES) {
      throw new InvalidRequest(
          "Cannot save the attributes of %s: they take %d bytes, and the limit is %d"
              .formatted(scope, bytes, MAX_BYTES));
    }
  }

  private static MatchingAttributes value(Row row) {
    return Stored.message(row, "attributes", MatchingAttributes.parser());
  }

  private Uni<Project> known(AttributeScope scope) {
    return scope.domain().isEmpty()
        ? projects.requireKnown(scope.project())
        : projects.requireKnown(scope.project(), scope.domain());
  }

  private static NotFound absent(AttributeScope scope, MatchableResource type) {
    return new NotFound("There are no %s attributes for %s".formatted(type, scope));
  }
}
