package turboprop.admin.launch.launcher;

import io.quarkus.reactive.datasource.ReactiveDataSource;
import io.quarkus.runtime.ShutdownEvent;
import io.quarkus.runtime.StartupEvent;
import io.smallrye.mutiny.Multi;
import io.smallrye.mutiny.Uni;
import io.vertx.core.Vertx;
import io.vertx.mutiny.sqlclient.Pool;
import io.vertx.mutiny.sqlclient.Row;
import io.vertx.mutiny.sqlclient.SqlClient;
import jakarta.enterprise.event.Observes;
import jakarta.inject.Singleton;
import java.time.Duration;
import java.util.List;
import turboprop.admin.base.job.BackgroundJob;
import turboprop.admin.base.outbox.AdminOutbox;
import turboprop.admin.launch.admission.AdmissionQueue;
import turboprop.admin.store.ExecutionRow;
import turboprop.admin.store.ExecutionTable;

/**
 * Admin learns from the record that an eager task runs. A child that comes before that is launched
 * like any execution, and could wait for ever for the place that its parent holds. This moves it
 * into that place once the record shows the task.
 */
@Singleton
final class UnconfirmedChildren {
  private static final Duration INTERVAL = Duration.ofSeconds(2);

  private static final String BY_PARENT =
      "select p.id, (array_agg(c.id order by c.id))[1:500] as children"
          + EagerChildTerminator.CHILDREN
          + " and not c.ended and c.takes_place and not p.ended group by p.id";

  private final Pool pool;
  private final AdminOutbox outbox;
  private final AdmissionQueue admission;
  private final BackgroundJob sweeps =
      new BackgroundJob("confirm the children of eager tasks", this::sweep);

  UnconfirmedChildren(
      @ReactiveDataSource("admin") Pool pool, AdminOutbox outbox, AdmissionQueue admission) {
    this.pool = pool;
    this.outbox = outbox;
    this.admission = admission;
  }

  void start(@Observes StartupEvent event, Vertx vertx) {
    sweeps.repeat(vertx, INTERVAL);
  }

  void stop(@Observes ShutdownEvent event) {
    sweeps.stop();
  }

  private Uni<Void> sweep() {
    return pool.preparedQuery(BY_PARENT)
        .execute()
        .onItem()
        .transformToMulti(rows -> Multi.createFrom().iterable(rows))
        .onItem()
        .transformToUniAndConcatenate(this::check)
        .collect()
        .last();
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
        .onItem()
        .transformToMulti(rows -> Multi.createFrom().iterable(rows))
        .onItem()
        .transformToUniAndConcatenate(
            child ->
                ExecutionTable.runInParentsPlace(
                    sql, child.id(), LaunchDecider.asEagerChild(child.launched().launch(), parent)))
        .collect()
        .last();
  }
}
