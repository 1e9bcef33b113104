package turboprop.admin.history.recording;

import com.google.protobuf.ByteString;
import io.quarkus.reactive.datasource.ReactiveDataSource;
import io.smallrye.mutiny.Multi;
import io.smallrye.mutiny.Uni;
import io.vertx.mutiny.sqlclient.Pool;
import io.vertx.mutiny.sqlclient.Row;
import io.vertx.mutiny.sqlclient.RowSet;
import io.vertx.mutiny.sqlclient.Tuple;
import jakarta.enterprise.context.ApplicationScoped;
import java.util.Objects;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.BiConsumer;
import turboprop.admin.base.rows.Stored;
import turboprop.admin.launch.launcher.Manifests;
import turboprop.runtime.blob.Blobs;
import turboprop.v1.BlobRef;
import turboprop.v1.ExecutionRef;
import turboprop.v1.NodeChanged;
import turboprop.v1.RecoveryManifest;
import turboprop.v1.Transition;

/** Writes down how far an execution got, for another to carry on from. */
@ApplicationScoped
public class RecoveryManifests implements Manifests {
  private static final int PAGE = 2000;

  // Each query takes the uid, the node and element after which to go on, and the page's size.
  private static final String NODES =
      """
      select n.node_id, 0 as element,
        (select body from admin.transitions
         where execution_id = n.execution_id and sequence = n.last_sequence) as latest,
        (select body from admin.transitions
         where execution_id = n.execution_id and sequence = n.inputs_sequence) as with_inputs
      from admin.node_executions n
      where n.execution_id = (select id from admin.executions where uid = $1)
        and (n.node_id, 0) > ($2, $3)
      order by n.node_id limit $4
      """;

  private static final String ELEMENTS =
      """
      select m.node_id, m.element,
        (select body from admin.transitions
         where execution_id = m.execution_id and sequence = m.last_sequence) as latest
      from admin.map_elements m
      where m.execution_id = (select id from admin.executions where uid = $1)
        and (m.node_id, m.element) > ($2, $3)
      order by m.node_id, m.element limit $4
      """;

  private record Place(String nodeId, int element) {}

  private final Pool pool;
  private final Blobs blobs;

  RecoveryManifests(@ReactiveDataSource("admin") Pool pool, Blobs blobs) {
    this.pool = pool;
    this.blobs = blobs;
  }

  /** Stores a {@link RecoveryManifest} of the execution, in any phase. */
  @Override
  public Uni<BlobRef> of(ExecutionRef execution) {
    String uid = execution.getUid();
    return Multi.createBy()
        .concatenating()
        .streams(
            parts(NODES, uid, RecoveryManifests::addNode),
            parts(ELEMENTS, uid, (part, row) -> part.addElements(latest(row).getElementChanged())))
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
            () -> new AtomicReference<>(new Place("", -1)),
            (AtomicReference<Place> place) -> page(query, uid, place))
        .whilst(rows -> rows.size() == PAGE)
        .map(
            rows -> {
              RecoveryManifest.Builder part = RecoveryManifest.newBuilder();
              rows.forEach(row -> add.accept(part, row));
              return part.build().toByteString();
            });
  }

  private Uni<RowSet<Row>> page(String query, String uid, AtomicReference<Place> place) {
    Place after = Objects.requireNonNull(place.get());
    return pool.preparedQuery(query)
        .execute(Tuple.of(uid, after.nodeId(), after.element(), PAGE))
        .invoke(
            rows ->
                rows.forEach(
                    row -> place.set(new Place(row.getString(0), row.getInteger("element")))));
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
