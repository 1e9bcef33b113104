package turboprop.admin.launch.launcher;

import io.quarkus.reactive.datasource.ReactiveDataSource;
import io.quarkus.runtime.Startup;
import io.smallrye.mutiny.Uni;
import io.vertx.mutiny.sqlclient.Pool;
import io.vertx.mutiny.sqlclient.Row;
import io.vertx.mutiny.sqlclient.SqlClient;
import jakarta.inject.Singleton;
import java.time.Duration;
import java.util.List;
import turboprop.admin.base.job.BackgroundJobs;
import turboprop.admin.base.outbox.AdminOutbox;
import turboprop.admin.base.rows.Statements;
import turboprop.admin.launch.admission.AdmissionQueue;
import turboprop.admin.store.ExecutionFamilySql;
import turboprop.admin.store.ExecutionRow;
import turboprop.admin.store.ExecutionTable;

/**
 * Admin learns from the history that an eager task runs. A child that is launched before then
 * counts as an ordinary execution, and could wait for ever for the place that its parent holds.
 * This job moves such a child into its parent's place once the history shows the task.
 */
@Startup
@Singleton
final class UnconfirmedChildren {
  private static final Duration INTERVAL = Duration.ofSeconds(2);

  private final Pool pool;
  private final AdminOutbox outbox;
  private final AdmissionQueue admission;

  UnconfirmedChildren(
      @ReactiveDataSource("admin") Pool pool,
      AdminOutbox outbox,
      AdmissionQueue admission,
      BackgroundJobs jobs) {
    this.pool = pool;
    this.outbox = outbox;
    this.admission = admission;
    jobs.every(INTERVAL, "confirm the children of eager tasks", this::sweep);
  }

  private Uni<Void> sweep() {
    return Statements.rows(pool, ExecutionFamilySql.UNCONFIRMED_BY_PARENT)
        .chain(families -> Statements.inOrder(families, this::check));
  }

  private Uni<Void> check(Row family) {
    long parent = family.getLong("id");
    List<Long> children = List.of(family.getArrayOfLongs("children"));
    return EagerParents.hasOpenEagerNode(pool, parent)
        .chain(isOpen -> isOpen ? confirm(parent, children) : Uni.createFrom().voidItem());
  }

  private Uni<Void> confirm(long parentId, List<Long> children) {
    return outbox
        .transact(
            transaction ->
                ExecutionTable.get(transaction.sql(), parentId)
                    .chain(parent -> runInParentsPlace(transaction.sql(), parent, children)))
        .invoke(admission::nudge);
  }

  private static Uni<Void> runInParentsPlace(
      SqlClient sql, ExecutionRow parent, List<Long> children) {
    return ExecutionTable.lockUnfinished(sql, children)
        .chain(
            locked ->
                Statements.inOrder(
                    locked,
                    child ->
                        ExecutionTable.runInParentsPlace(
                            sql,
                            child.id(),
                            LaunchDecider.asEagerChild(child.launched().launch(), parent))));
  }
}
