package turboprop.admin.history.signal;

import flyteidl.admin.Signal;
import flyteidl.core.Literal;
import flyteidl.core.LiteralMap;
import flyteidl.core.LiteralType;
import flyteidl.core.SignalIdentifier;
import flyteidl.core.WorkflowExecutionIdentifier;
import io.quarkus.reactive.datasource.ReactiveDataSource;
import io.smallrye.mutiny.Uni;
import io.vertx.core.buffer.Buffer;
import io.vertx.mutiny.sqlclient.Pool;
import io.vertx.mutiny.sqlclient.Row;
import io.vertx.mutiny.sqlclient.SqlClient;
import jakarta.enterprise.context.ApplicationScoped;
import java.util.Optional;
import turboprop.admin.base.error.FailedPrecondition;
import turboprop.admin.base.error.InvalidRequest;
import turboprop.admin.base.outbox.AdminOutbox;
import turboprop.admin.base.outbox.Transaction;
import turboprop.admin.base.rows.ExecutionIds;
import turboprop.admin.base.rows.Statements;
import turboprop.admin.base.rows.Stored;
import turboprop.admin.store.ExecutionProgressSql;
import turboprop.admin.store.ExecutionViewSql;
import turboprop.runtime.blob.Blobs;
import turboprop.runtime.machine.Records;
import turboprop.v1.Data;
import turboprop.v1.ExecutionEvent;
import turboprop.v1.ExecutionRef;
import turboprop.v1.SignalRequested;
import turboprop.v1.SignalSet;
import turboprop.v1.SignalUnset;
import turboprop.workflow.Text;
import turboprop.workflow.types.ValueChecks;

/**
 * A signal is set once. A gate's request and a client's SetSignal both take the execution's lock,
 * so whichever comes second sends the value to propeller.
 */
@ApplicationScoped
public class SignalStore {
  private static final String VALUE = "value";
  private static final int MAX_ID_CHARS_SHOWN = 200;

  private static final String DECLARE =
      """
      insert into admin.signals as s (execution_id, name, signal_id, type) values ($1, $2, $3, $4)
      on conflict (execution_id, digest) do update set type = s.type
      returning type, value, updated_at
      """;

  private static final String SET =
      """
      update admin.signals set value = $3, updated_at = now()
      where execution_id = $1 and digest = sha256($2) and value is null
      returning value, updated_at
      """;

  private final Pool pool;
  private final AdminOutbox outbox;
  private final Blobs blobs;

  SignalStore(@ReactiveDataSource("admin") Pool pool, AdminOutbox outbox, Blobs blobs) {
    this.pool = pool;
    this.outbox = outbox;
    this.blobs = blobs;
  }

  /** A gate has begun to wait, or its time is up. The transaction holds the execution's lock. */
  public Uni<Void> requested(
      Transaction transaction, long executionId, ExecutionRef execution, SignalRequested request) {
    return declare(transaction.sql(), executionId, request.getSignalId(), request.getType())
        .invoke(
            signal -> {
              if (valueOf(signal).isPresent()) {
                tell(transaction, execution, request.getSignalId(), signal);
              } else if (request.hasOverdueGate()) {
                SignalUnset.Builder unset =
                    SignalUnset.newBuilder().setRequester(request.getOverdueGate());
                transaction.announce(
                    ExecutionEvent.newBuilder().setExecution(execution).setSignalUnset(unset));
              }
            })
        .replaceWithVoid();
  }

  Uni<Signal> getOrCreate(SignalIdentifier id, LiteralType type) {
    if (type.getTypeCase() == LiteralType.TypeCase.TYPE_NOT_SET) {
      throw new InvalidRequest("Cannot create " + describe(id) + ": it needs a type");
    }
    return find(id)
        .chain(found -> declare(pool, found.getLong("id"), id.getSignalId(), type))
        .chain(signal -> view(id, signal));
  }

  Uni<Void> set(SignalIdentifier id, Literal value) {
    return find(id)
        .invoke(signal -> check(id, signal, value))
        .chain(signal -> valueOf(signal).isPresent() ? same(id, value) : store(id, signal, value));
  }

  /** Reads the columns {@code type} and {@code value}. */
  Uni<Signal> view(SignalIdentifier id, Row row) {
    Signal.Builder signal =
        Signal.newBuilder().setId(id).setType(Stored.message(row, "type", LiteralType.parser()));
    return valueOf(row)
        .map(data -> blobs.open(data).map(map -> signal.setValue(map.getLiteralsOrThrow(VALUE))))
        .orElse(Uni.createFrom().item(signal))
        .map(Signal.Builder::build);
  }

  private static void check(SignalIdentifier id, Row signal, Literal value) {
    if (value.getValueCase() == Literal.ValueCase.VALUE_NOT_SET) {
      throw new InvalidRequest("Cannot set " + describe(id) + ": the request has no value");
    }
    LiteralType type =
        Stored.optional(signal, "type", LiteralType.parser())
            .orElseThrow(
                () ->
                    new InvalidRequest(
                        "Cannot set " + describe(id) + ": no gate has asked for it yet"));
    Optional<String> mismatch = ValueChecks.mismatch(value, type);
    if (mismatch.isPresent()) {
      throw new InvalidRequest("Cannot set " + describe(id) + ": its value " + mismatch.get());
    }
  }

  private Uni<Void> store(SignalIdentifier id, Row signal, Literal value) {
    long executionId = signal.getLong("id");
    ExecutionRef owner =
        ExecutionRef.newBuilder()
            .setId(id.getExecutionId())
            .setUid(signal.getString("uid"))
            .build();
    return blobs
        .carry(owner, LiteralMap.newBuilder().putLiterals(VALUE, value).build())
        .chain(data -> outbox.transact(transaction -> write(transaction, id, executionId, data)))
        .chain(isFirst -> isFirst ? Uni.createFrom().voidItem() : same(id, value));
  }

  /** Whether the signal was still unset. */
  private static Uni<Boolean> write(
      Transaction transaction, SignalIdentifier id, long executionId, Data value) {
    SqlClient sql = transaction.sql();

    return Statements.first(sql, ExecutionProgressSql.LOCK_BY_ID, executionId)
        .map(
            row -> unfinished(id, row.orElseThrow(() -> ExecutionIds.missing(id.getExecutionId()))))
        .chain(
            execution ->
                Statements.first(sql, SET, executionId, name(id.getSignalId()), value)
                    .invoke(
                        set -> {
                          if (set.isPresent() && !execution.getCluster().isEmpty()) {
                            tell(transaction, execution, id.getSignalId(), set.get());
                          }
                        })
                    .map(Optional::isPresent));
  }

  private static ExecutionRef unfinished(SignalIdentifier id, Row execution) {
    if (execution.getBoolean("ended")) {
      throw new FailedPrecondition("Cannot set " + describe(id) + ": the execution has ended");
    }
    WorkflowExecutionIdentifier name = id.getExecutionId().toBuilder().clearOrg().build();
    return ExecutionRef.newBuilder()
        .setId(name)
        .setUid(execution.getString("uid"))
        .setCluster(execution.getString("cluster"))
        .build();
  }

  /** Setting a signal to the value that it has is a repeat, and succeeds. */
  private Uni<Void> same(SignalIdentifier id, Literal value) {
    return find(id)
        .chain(signal -> view(id, signal))
        .invoke(
            signal -> {
              if (!signal.getValue().equals(value)) {
                throw new FailedPrecondition(
                    "Cannot set " + describe(id) + ": it already has a different value");
              }
            })
        .replaceWithVoid();
  }

  private Uni<Row> find(SignalIdentifier id) {
    if (id.getSignalId().isEmpty()) {
      throw new InvalidRequest("The signal id is missing");
    }
    return ExecutionIds.get(
        pool, ExecutionViewSql.SIGNAL, id.getExecutionId(), name(id.getSignalId()));
  }

  /** The first declaration fixes the type. */
  private static Uni<Row> declare(SqlClient sql, long executionId, String id, LiteralType type) {
    return Statements.one(sql, DECLARE, executionId, name(id), Stored.text(id), type);
  }

  private static void tell(Transaction transaction, ExecutionRef to, String id, Row signal) {
    SignalSet.Builder set =
        SignalSet.newBuilder()
            .setSignalId(id)
            .setValue(valueOf(signal).orElseThrow())
            .setSetAt(Stored.time(signal, "updated_at").orElseThrow());
    transaction.announce(ExecutionEvent.newBuilder().setExecution(to).setSignalSet(set));
  }

  private static Optional<Data> valueOf(Row signal) {
    return Stored.optional(signal, "value", Data.parser());
  }

  private static Buffer name(String signalId) {
    return Buffer.buffer(signalId);
  }

  private static String describe(SignalIdentifier id) {
    return "signal '%s' of execution %s"
        .formatted(
            Text.shorten(id.getSignalId(), MAX_ID_CHARS_SHOWN), Records.key(id.getExecutionId()));
  }
}
