package turboprop.admin.catalog.attribute;

import flyteidl.admin.MatchableAttributesConfiguration;
import flyteidl.admin.MatchableResource;
import flyteidl.admin.MatchingAttributes;
import flyteidl.admin.Project;
import flyteidl.admin.TaskResourceSpec;
import io.smallrye.mutiny.Uni;
import jakarta.enterprise.inject.Instance;
import jakarta.inject.Singleton;
import java.util.List;
import java.util.Optional;
import org.hibernate.reactive.mutiny.Mutiny;
import turboprop.admin.base.error.InvalidRequest;
import turboprop.admin.base.error.NotFound;
import turboprop.admin.base.orm.HibernateSessions;
import turboprop.admin.catalog.project.LabelRules;
import turboprop.admin.catalog.project.ProjectStore;
import turboprop.workflow.compiler.Quantity;

/** The stored attributes. Nothing is cached, so a change holds for the very next launch. */
@Singleton
public final class AttributeStore {
  // Every launch reads them, and most end up in its "accepted" event.
  private static final int MAX_BYTES = 64 * 1024;

  private final HibernateSessions sessions;
  private final ProjectStore projects;
  private final Instance<AttributeCheck> checks;

  AttributeStore(
      HibernateSessions sessions, ProjectStore projects, Instance<AttributeCheck> checks) {
    this.sessions = sessions;
    this.projects = projects;
    this.checks = checks;
  }

  /** Everything that applies to a workflow, of every type and level, in one query. */
  public Uni<Matching> matching(String project, String domain, String workflow) {
    return sessions
        .read(
            session ->
                session
                    .createSelectionQuery(
                        "from AttributeRow where project = :project"
                            + " and domain in ('', :domain) and workflow in ('', :workflow)",
                        AttributeRow.class)
                    .setParameter("project", project)
                    .setParameter("domain", domain)
                    .setParameter("workflow", workflow)
                    .getResultList())
        .map(rows -> new Matching(rows.stream().map(AttributeRow::toMatch).toList()));
  }

  /** The scope's own attribute, or else that of the nearest scope around it. */
  Uni<Optional<MatchingAttributes>> find(AttributeScope scope, MatchableResource type) {
    return known(scope)
        .chain(() -> matching(scope.project(), scope.domain(), scope.workflow()))
        .map(matching -> matching.first(type).map(Matching.Match::attributes));
  }

  Uni<MatchingAttributes> get(AttributeScope scope, MatchableResource type) {
    return find(scope, type).map(found -> found.orElseThrow(() -> absent(scope, type)));
  }

  Uni<Void> update(AttributeScope scope, MatchingAttributes update) {
    var type = AttributeKinds.typeOf(update);
    return active(scope)
        .invoke(() -> check(scope, update))
        .chain(
            () ->
                sessions.writeAlone(
                    lockOf(scope),
                    session ->
                        row(session, scope, type).chain(row -> save(session, scope, row, update))));
  }

  /** Removes the one record, and leaves narrower ones. */
  Uni<Void> delete(AttributeScope scope, MatchableResource type) {
    return known(scope)
        .chain(
            () ->
                sessions.writeAlone(
                    lockOf(scope),
                    session ->
                        row(session, scope, type)
                            .chain(
                                row ->
                                    session.delete(row.orElseThrow(() -> absent(scope, type))))));
  }

  Uni<List<MatchableAttributesConfiguration>> list(MatchableResource type) {
    return sessions
        .read(
            session ->
                session
                    .createSelectionQuery(
                        "from AttributeRow where resourceType = :type order by"
                            + " case when workflow <> '' then 0 when domain <> '' then 1 else 2 end,"
                            + " project, domain, workflow",
                        AttributeRow.class)
                    .setParameter("type", AttributeKinds.numberOf(type))
                    .getResultList())
        .map(rows -> rows.stream().map(AttributeRow::toConfiguration).toList());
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

  private static Uni<Void> save(
      Mutiny.StatelessSession session,
      AttributeScope scope,
      Optional<AttributeRow> stored,
      MatchingAttributes update) {
    var row =
        stored.map(old -> old.update(update)).orElseGet(() -> new AttributeRow(scope, update));
    if (row.attributes.length > MAX_BYTES) {
      throw new InvalidRequest(
          "Cannot save the attributes of %s: they take %d bytes, and the limit is %d"
              .formatted(scope, row.attributes.length, MAX_BYTES));
    }
    return stored.isPresent() ? session.update(row) : session.insert(row);
  }

  private static Uni<Optional<AttributeRow>> row(
      Mutiny.StatelessSession session, AttributeScope scope, MatchableResource type) {
    return session
        .createSelectionQuery(
            "from AttributeRow where project = :project and domain = :domain"
                + " and workflow = :workflow and resourceType = :type",
            AttributeRow.class)
        .setParameter("project", scope.project())
        .setParameter("domain", scope.domain())
        .setParameter("workflow", scope.workflow())
        .setParameter("type", AttributeKinds.numberOf(type))
        .getSingleResultOrNull()
        .map(Optional::ofNullable);
  }

  private Uni<Project> known(AttributeScope scope) {
    return scope.level() == Level.PROJECT
        ? projects.requireKnown(scope.project())
        : projects.requireKnown(scope.project(), scope.domain());
  }

  private Uni<Project> active(AttributeScope scope) {
    return scope.level() == Level.PROJECT
        ? projects.requireActive(scope.project())
        : projects.requireActive(scope.project(), scope.domain());
  }

  private static String lockOf(AttributeScope scope) {
    return "attributes of " + scope;
  }

  private static NotFound absent(AttributeScope scope, MatchableResource type) {
    return new NotFound("There are no %s attributes for %s".formatted(type, scope));
  }
}
