package turboprop.admin.launch.launcher;

import flyteidl.admin.Domain;
import flyteidl.admin.Labels;
import flyteidl.core.Identifier;
import flyteidl.core.WorkflowExecutionIdentifier;
import io.smallrye.mutiny.Uni;
import io.vertx.mutiny.sqlclient.Row;
import io.vertx.mutiny.sqlclient.SqlClient;
import jakarta.inject.Singleton;
import java.util.List;
import turboprop.admin.base.rows.Statements;
import turboprop.admin.base.rows.Stored;
import turboprop.admin.catalog.attribute.AttributeStore;
import turboprop.admin.catalog.project.ProjectSettings;
import turboprop.admin.catalog.project.ProjectStore;
import turboprop.admin.launch.cluster.Clusters;
import turboprop.admin.launch.settings.StoredAttributes;
import turboprop.runtime.config.Configuration;

/**
 * Reads the project, the attributes and the clusters' orders for a launch, in one round trip.
 * Nothing is cached, so a change applies to the very next launch.
 */
@Singleton
class LaunchContextReader {
  private static final String QUERY =
      """
      select p.labels, %s as orders, a.project, a.domain, a.workflow, a.attributes
      from admin.projects p
      left join admin.attributes a
        on a.project in ($1, $3) and a.domain in ('', $2, $4) and a.workflow in ('', $5)
      where p.id = $1 and p.state = 0
      """
          .formatted(Clusters.ORDERS);

  private final ProjectStore projects;
  private final Clusters clusters;
  private final List<String> domains;

  LaunchContextReader(ProjectStore projects, Clusters clusters, Configuration configuration) {
    this.projects = projects;
    this.clusters = clusters;
    this.domains =
        ProjectSettings.read(configuration).domains().stream().map(Domain::getId).toList();
  }

  /** Fails unless the execution's project is active and its domain is known. */
  Uni<LaunchContext> gather(SqlClient sql, WorkflowExecutionIdentifier id, Identifier workflow) {
    return Statements.rows(
            sql,
            QUERY,
            id.getProject(),
            id.getDomain(),
            workflow.getProject(),
            workflow.getDomain(),
            workflow.getName())
        .chain(
            rows ->
                rows.size() > 0 && domains.contains(id.getDomain())
                    ? Uni.createFrom().item(context(rows))
                    // This fails with the reason, unless the project has just become active.
                    : projects
                        .requireActive(id.getProject(), id.getDomain())
                        .chain(() -> gather(sql, id, workflow)));
  }

  private LaunchContext context(List<Row> rows) {
    Row first = rows.get(0);
    return new LaunchContext(
        Stored.message(first, "labels", Labels.parser()).getValuesMap(),
        new StoredAttributes(
            rows.stream()
                .filter(row -> row.getString("project") != null)
                .map(AttributeStore::read)
                .toList()),
        clusters.availability(first.getArrayOfStrings("orders")));
  }
}
