package turboprop.admin.base.outbox;

import io.quarkus.reactive.datasource.ReactiveDataSource;
import io.smallrye.mutiny.Uni;
import io.vertx.core.buffer.Buffer;
import io.vertx.mutiny.sqlclient.Pool;
import jakarta.enterprise.context.ApplicationScoped;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.function.Function;
import java.util.stream.Collectors;
import turboprop.admin.base.rows.Statements;
import turboprop.admin.base.rows.Stored;
import turboprop.runtime.machine.Topics;
import turboprop.runtime.topic.Publisher;
import turboprop.state.v1.Outgoing;
import turboprop.state.v1.OutgoingBatch;

/** Commits rows together with their events, then has the events sent straight from memory. */
@ApplicationScoped
public class AdminOutbox {
  private static final String INSERT = insertion("values ($1)");

  /**
   * Fewer than the pool's connections. A transaction that launches a child needs a second
   * connection to read the catalog, and would never get it if transactions waiting for its locks
   * held them all.
   */
  private static final int TRANSACTIONS_AT_ONCE = 12;

  private final AsyncSemaphore semaphore = new AsyncSemaphore(TRANSACTIONS_AT_ONCE);
  private final Pool pool;
  private final OutboxSender sender;

  AdminOutbox(@ReactiveDataSource("admin") Pool pool, OutboxSender sender) {
    this.pool = pool;
    this.sender = sender;
  }

  /** Completes with the commit, without waiting for Kafka. */
  public <T> Uni<T> transact(Function<Transaction, Uni<T>> work) {
    return semaphore.through(() -> commit(work)).invoke(this::follow).map(CommittedWork::result);
  }

  private <T> Uni<CommittedWork<T>> commit(Function<Transaction, Uni<T>> work) {
    return pool.withTransaction(
        connection -> {
          Transaction transaction = new Transaction(connection);
          return work.apply(transaction)
              .chain(
                  result ->
                      store(transaction).map(row -> new CommittedWork<>(result, transaction, row)));
        });
  }

  /**
   * The SQL that inserts a row and returns its id, for a statement that commits by itself. The
   * source yields what {@link #encode} gives.
   */
  public static String insertion(String source) {
    return "insert into admin.outbox (records) " + source + " returning id";
  }

  /** Sends the transitions, and the other records once Kafka has acknowledged those. */
  public static Uni<Void> sendTransitionsFirst(Publisher publisher, List<Outgoing> records) {
    Map<Boolean, List<Outgoing>> parts =
        records.stream()
            .collect(
                Collectors.partitioningBy(record -> record.getTopic().equals(Topics.TRANSITIONS)));
    return publisher
        .send(parts.getOrDefault(true, List.of()))
        .chain(() -> publisher.send(parts.getOrDefault(false, List.of())));
  }

  /** The records of the oldest row, which may still wait for Kafka. */
  public Uni<Optional<OutgoingBatch>> oldest() {
    return Statements.first(pool, "select records from admin.outbox order by id limit 1")
        .map(found -> found.map(row -> Stored.message(row, "records", OutgoingBatch.parser())));
  }

  public static Buffer encode(List<Outgoing> records) {
    return Buffer.buffer(OutgoingBatch.newBuilder().addAllRecords(records).build().toByteArray());
  }

  /** Sends the records of an outbox row that the caller has committed. */
  public void committed(long row, List<Outgoing> records) {
    sender.deliver(row, records);
  }

  private static Uni<OptionalLong> store(Transaction transaction) {
    if (transaction.records().isEmpty()) {
      return Uni.createFrom().item(OptionalLong.empty());
    }
    return Statements.one(transaction.sql(), INSERT, encode(transaction.records()))
        .map(row -> OptionalLong.of(row.getLong(0)));
  }

  private void follow(CommittedWork<?> done) {
    done.row().ifPresent(row -> committed(row, done.transaction().records()));
    done.transaction().committed();
  }

  private record CommittedWork<T>(T result, Transaction transaction, OptionalLong row) {}
}
