package turboprop.admin.launch.launcher;

import flyteidl.core.CompiledWorkflowClosure;
import io.smallrye.mutiny.Uni;
import io.vertx.mutiny.sqlclient.SqlClient;
import jakarta.inject.Singleton;
import java.util.List;
import turboprop.admin.base.rows.Statements;
import turboprop.admin.base.rows.Stored;
import turboprop.admin.launch.admission.AdmissionLimits;
import turboprop.admin.store.ExecutionFamilySql;
import turboprop.admin.store.ExecutionRow;
import turboprop.admin.store.HistorySql;
import turboprop.runtime.blob.Blobs;
import turboprop.v1.NodeChanged;
import turboprop.v1.Transition;

/** Checks a launch's claim to come from an eager task, since anyone can set that label. */
@Singleton
final class EagerParents {

  private final Blobs blobs;
  private final int limit;

  EagerParents(Blobs blobs, AdmissionLimits limits) {
    this.blobs = blobs;
    this.limit = limits.ofEagerParent();
  }

  /**
   * Whether the history shows an unfinished eager node. If it shows no unfinished node at all, it
   * lags, and an eager task in the registered graph counts instead.
   */
  Uni<Boolean> runsEagerTask(SqlClient sql, ExecutionRow parent) {
    if (parent.hasEnded() || !parent.launched().isPlaced()) {
      return Uni.createFrom().item(false);
    }
    return openNodes(sql, parent.id())
        .chain(
            open -> open.isEmpty() ? hasEagerTask(parent) : Uni.createFrom().item(anyEager(open)));
  }

  /** Whether one more child would start without waiting for the others. */
  Uni<Boolean> hasRoom(SqlClient sql, ExecutionRow parent) {
    return Statements.one(sql, ExecutionFamilySql.COUNT_EAGER_CHILDREN, parent.id())
        .map(row -> limit == 0 || row.getLong(0) < limit);
  }

  static Uni<Boolean> hasOpenEagerNode(SqlClient sql, long execution) {
    return openNodes(sql, execution).map(EagerParents::anyEager);
  }

  private static boolean anyEager(List<NodeChanged> nodes) {
    return nodes.stream().anyMatch(NodeChanged::getIsEager);
  }

  private static Uni<List<NodeChanged>> openNodes(SqlClient sql, long execution) {
    return Statements.list(
        sql,
        HistorySql.OPEN_NODES,
        row -> Stored.message(row, "body", Transition.parser()).getNodeChanged(),
        execution);
  }

  private Uni<Boolean> hasEagerTask(ExecutionRow parent) {
    return blobs
        .read(
            parent.launched().launch().getAccepted().getWorkflow(),
            CompiledWorkflowClosure.parser())
        .map(
            graph ->
                graph.getTasksList().stream()
                    .anyMatch(task -> task.getTemplate().getMetadata().getIsEager()));
  }
}
