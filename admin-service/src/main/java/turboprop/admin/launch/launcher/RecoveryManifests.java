package turboprop.admin.launch.launcher;

import com.google.protobuf.ByteString;
import io.quarkus.reactive.datasource.ReactiveDataSource;
import io.smallrye.mutiny.Multi;
import io.smallrye.mutiny.Uni;
import io.vertx.mutiny.sqlclient.Pool;
import io.vertx.mutiny.sqlclient.Row;
import jakarta.enterprise.context.ApplicationScoped;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.BiConsumer;
import turboprop.admin.base.rows.Statements;
import turboprop.admin.base.rows.Stored;
import turboprop.admin.store.HistorySql;
import turboprop.runtime.blob.Blobs;
import turboprop.v1.BlobRef;
import turboprop.v1.ExecutionRef;
import turboprop.v1.NodeChanged;
import turboprop.v1.RecoveryManifest;
import turboprop.v1.Transition;

/** Stores how far an execution got, so that a recovery can carry on from there. */
@ApplicationScoped
public class RecoveryManifests {
  private static final int PAGE = 2000;

  private record NodeCursor(String nodeId, int element) {}

  private final Pool pool;
  private final Blobs blobs;

  RecoveryManifests(@ReactiveDataSource("admin") Pool pool, Blobs blobs) {
    this.pool = pool;
    this.blobs = blobs;
  }

  /** Stores a {@link RecoveryManifest} of the execution, in any phase. */
  public Uni<BlobRef> of(ExecutionRef execution) {
    String uid = execution.getUid();
    return Multi.createBy()
        .concatenating()
        .streams(
            parts(HistorySql.NODES_TO_RECOVER, uid, RecoveryManifests::addNode),
            parts(
                HistorySql.ELEMENTS_TO_RECOVER,
                uid,
                (part, row) -> part.addElements(latest(row).getElementChanged())))
        .collect()
        .asList()
        .chain(parts -> blobs.store(blobs.names().within(execution), ByteString.copyFrom(parts)));
  }

  /** Serialized messages merge by concatenation, so only one page is ever held as objects. */
  private Multi<ByteString> parts(
      String query, String uid, BiConsumer<RecoveryManifest.Builder, Row> add) {
    return Multi.createBy()
        .repeating()
        .uni(
            () -> new AtomicReference<>(new NodeCursor("", -1)),
            (AtomicReference<NodeCursor> place) -> page(query, uid, place))
        .whilst(rows -> rows.size() == PAGE)
        .map(
            rows -> {
              RecoveryManifest.Builder part = RecoveryManifest.newBuilder();
              rows.forEach(row -> add.accept(part, row));
              return part.build().toByteString();
            });
  }

  private Uni<List<Row>> page(String query, String uid, AtomicReference<NodeCursor> place) {
    NodeCursor after = Objects.requireNonNull(place.get());
    return Statements.rows(pool, query, uid, after.nodeId(), after.element(), PAGE)
        .invoke(
            rows ->
                rows.forEach(
                    row -> place.set(new NodeCursor(row.getString(0), row.getInteger("element")))));
  }

  private static void addNode(RecoveryManifest.Builder part, Row row) {
    NodeChanged.Builder node = latest(row).getNodeChanged().toBuilder();
    Stored.optional(row, "with_inputs", Transition.parser())
        .ifPresent(earlier -> node.setInputs(earlier.getNodeChanged().getInputs()));
    part.addNodes(node);
  }

  private static Transition latest(Row row) {
    return Stored.message(row, "latest", Transition.parser());
  }
}
