package turboprop.admin.operate.retention;

import io.vertx.mutiny.sqlclient.Row;
import io.vertx.mutiny.sqlclient.RowSet;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;
import org.jboss.logging.Logger;
import turboprop.admin.base.rows.Columns;
import turboprop.admin.base.rows.Stored;
import turboprop.runtime.blob.BlobStore;
import turboprop.runtime.blob.BlobStoreUnavailable;
import turboprop.runtime.machine.ExecutionFolders;
import turboprop.state.v1.Launch;
import turboprop.v1.ExecutionAccepted;
import turboprop.v1.ExecutionRef;

/**
 * Removes the records and objects of deleted executions. A sweep that is cut off can be repeated.
 */
final class RetentionSweep {
  private static final Logger LOG = Logger.getLogger(RetentionSweep.class);

  private static final List<String> RECORD_TABLES =
      List.of("transitions", "node_executions", "task_executions", "map_elements", "cache_readers");

  private static final String DUE =
      """
      select id, uid, launch, spared, due_at from admin.deleted_executions
      where due_at <= now() order by due_at limit 100
      """;

  private static final String PURGE =
      """
      delete from admin.%1$s
      where ctid = any(array(select ctid from admin.%1$s where execution_id = any($1) limit 2000))
      """;

  private static final String RELEASE =
      """
      with dropped as (
        delete from admin.data_pointers where holder_id = any($1) and cache_key = '' returning uid)
      update admin.deleted_executions set due_at = clock_timestamp()
      where uid in (select uid from dropped)
      """;

  private static final String FORGET =
      """
      with forgotten as (delete from admin.deleted_executions where uid = any($1))
      delete from admin.data_pointers where uid = any($1)
      """;

  // A pointer can also lapse without a word, as when its entry is overwritten. If the due time has
  // changed during this sweep, a holder has gone since, and the row stays due.
  private static final String POSTPONE =
      """
      update admin.deleted_executions set launch = $2, spared = $3,
        due_at = case when due_at = $4 then now() + interval '1 day' else due_at end
      where id = $1
      """;

  private static final String RETRY =
      "update admin.deleted_executions set due_at = now() + interval '10 minutes' where id = $1";

  private final BlockingSql sql;
  private final BlobStore store;
  private final PointerIndex pointers;

  RetentionSweep(BlockingSql sql, BlobStore store, List<CatalogScan> catalog) {
    this.sql = sql;
    this.store = store;
    pointers = new PointerIndex(sql, new PointerTracer(store), catalog);
  }

  void run() {
    for (RowSet<Row> due = sql.run(DUE); due.size() > 0; due = sql.run(DUE)) {
      sweep(Stored.all(due, row -> row));
    }
  }

  private void sweep(List<Row> batch) {
    Map<String, Set<String>> held = new HashMap<>();
    pointers
        .heldIn(batch.stream().map(row -> row.getString("uid")).toList())
        .forEach(to -> held.computeIfAbsent(to.uid(), uid -> new HashSet<>()).add(to.part()));

    Object ids = batch.stream().map(row -> row.getLong("id")).toArray(Long[]::new);
    RECORD_TABLES.forEach(table -> sql.drain(PURGE.formatted(table), ids));
    sql.run(RELEASE, ids);

    List<String> gone = new ArrayList<>();
    for (Row execution : batch) {
      String uid = execution.getString("uid");
      try {
        if (clearOut(execution, held.getOrDefault(uid, Set.of()))) {
          gone.add(uid);
        }
      } catch (BlobStoreUnavailable e) {
        // One folder that cannot be deleted must not keep the others.
        LOG.warnf("%s. Trying again in ten minutes", e.getMessage());
        sql.run(RETRY, execution.getLong("id"));
      }
    }
    sql.write(Columns.of(gone).texts(uid -> uid), FORGET);
  }

  /** Whether nothing is left. */
  private boolean clearOut(Row execution, Set<String> held) {
    Launch launch = foldersOnly(Stored.message(execution, "launch", Launch.parser()));
    String[] spared = execution.getArrayOfStrings("spared");
    boolean hasFreed = spared == null || !held.containsAll(List.of(spared));
    if (hasFreed) {
      deleteObjects(launch.getAccepted(), held);
    }
    if (!held.isEmpty()) {
      sql.run(
          POSTPONE,
          execution.getLong("id"),
          Stored.bytes(launch),
          held.toArray(String[]::new),
          execution.getOffsetDateTime("due_at"));
    }
    return held.isEmpty();
  }

  /** A spared node keeps its values. Nothing points to what it printed, so that goes. */
  private void deleteObjects(ExecutionAccepted accepted, Set<String> spared) {
    ExecutionRef ref = accepted.getInfo().getRef();
    String rawPrefix = accepted.getSettings().getRawOutputPrefix();
    Predicate<String> isSpared =
        path ->
            spared.contains(DataPointer.EVERYTHING)
                || spared.contains(DataPointer.partOf(path.split("/", -1)[0]));
    delete(
        ExecutionFolders.metadata(store.root(), ref),
        isSpared.and(path -> !ExecutionFolders.isLog(path)));
    delete(ExecutionFolders.rawData(store.root(), rawPrefix, ref), isSpared);
  }

  /** Raw data that was sent outside the store is left to its owner. */
  private void delete(String folder, Predicate<String> keep) {
    try {
      store.deleteUnder(folder, keep).await().indefinitely();
    } catch (IllegalArgumentException outside) {
      // The store neither names nor follows a link to it.
    }
  }

  /** Drops the labels, variables and other settings, which must not outlast the execution. */
  private static Launch foldersOnly(Launch launch) {
    Launch.Builder bare = Launch.newBuilder().setFormatVersion(launch.getFormatVersion());
    ExecutionAccepted accepted = launch.getAccepted();
    bare.getAcceptedBuilder().getInfoBuilder().setRef(accepted.getInfo().getRef());
    bare.getAcceptedBuilder()
        .getSettingsBuilder()
        .setRawOutputPrefix(accepted.getSettings().getRawOutputPrefix());
    return bare.build();
  }
}
