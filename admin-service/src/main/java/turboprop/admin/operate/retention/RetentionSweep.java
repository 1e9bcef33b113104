package turboprop.admin.operate.retention;

import io.vertx.mutiny.sqlclient.Row;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jboss.logging.Logger;
import turboprop.admin.base.rows.Columns;
import turboprop.admin.base.rows.Stored;
import turboprop.admin.store.RetentionTables;
import turboprop.runtime.blob.BlobStore;
import turboprop.runtime.blob.BlobStoreUnavailable;
import turboprop.runtime.machine.ExecutionFolders;
import turboprop.state.v1.Launch;
import turboprop.v1.ExecutionAccepted;
import turboprop.v1.ExecutionRef;

/** Removes the history and objects of deleted executions. An interrupted sweep can be repeated. */
final class RetentionSweep {
  private static final Logger LOG = Logger.getLogger(RetentionSweep.class);

  private final BlockingSql sql;
  private final BlobStore store;
  private final PointerIndex pointers;

  RetentionSweep(BlockingSql sql, BlobStore store, List<CatalogScan> catalog) {
    this.sql = sql;
    this.store = store;
    pointers = new PointerIndex(sql, new PointerTracer(store), catalog);
  }

  void run() {
    for (var due = sql.run(RetentionTables.DUE);
        !due.isEmpty();
        due = sql.run(RetentionTables.DUE)) {
      sweep(due);
    }
  }

  private void sweep(List<Row> batch) {
    Map<String, Set<String>> held = new HashMap<>();
    pointers
        .heldIn(batch.stream().map(row -> row.getString("uid")).toList())
        .forEach(to -> held.computeIfAbsent(to.uid(), uid -> new HashSet<>()).add(to.part()));

    List<Long> ids = batch.stream().map(row -> row.getLong("id")).toList();
    RetentionTables.PURGES.forEach(purge -> sql.drain(purge, ids));
    sql.run(RetentionTables.RELEASE_POINTERS, ids);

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
        sql.run(RetentionTables.RETRY, execution.getLong("id"));
      }
    }
    sql.write(Columns.of(gone).texts(uid -> uid), RetentionTables.FORGET);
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
          RetentionTables.POSTPONE,
          execution.getLong("id"),
          launch,
          held,
          execution.getOffsetDateTime("due_at"));
    }
    return held.isEmpty();
  }

  /** A node that is still pointed to keeps its values, but not its logs. */
  private void deleteObjects(ExecutionAccepted accepted, Set<String> spared) {
    ExecutionRef ref = accepted.getInfo().getRef();
    String rawPrefix = accepted.getSettings().getRawOutputPrefix();
    Predicate<String> isSpared =
        path ->
            spared.contains(DataPointer.EVERYTHING)
                || spared.contains(DataPointer.partOf(path.split("/", -1)[0]));
    Stream.of("", accepted.getSettings().getMetadataPrefix())
        .map(prefix -> ExecutionFolders.metadata(store.root(), prefix, ref))
        .distinct()
        .forEach(folder -> delete(folder, isSpared.and(path -> !ExecutionFolders.isLog(path))));
    delete(ExecutionFolders.rawData(store.root(), rawPrefix, ref), isSpared);
  }

  /** Raw data that was sent outside the store is left to its owner. */
  private void delete(String folder, Predicate<String> keep) {
    try {
      store.deleteUnder(folder, keep).await().indefinitely();
    } catch (IllegalArgumentException outside) {
      // The folder is outside the store, or is reached through a link that leaves it.
    }
  }

  /** Drops the labels, variables and other settings, which must not outlast the execution. */
  private static Launch foldersOnly(Launch launch) {
    Launch.Builder bare = Launch.newBuilder().setFormatVersion(launch.getFormatVersion());
    ExecutionAccepted accepted = launch.getAccepted();
    bare.getAcceptedBuilder().getInfoBuilder().setRef(accepted.getInfo().getRef());
    bare.getAcceptedBuilder()
        .getSettingsBuilder()
        .setMetadataPrefix(accepted.getSettings().getMetadataPrefix())
        .setRawOutputPrefix(accepted.getSettings().getRawOutputPrefix());
    return bare.build();
  }
}
