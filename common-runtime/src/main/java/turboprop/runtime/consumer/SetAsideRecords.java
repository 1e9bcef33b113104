package turboprop.runtime.consumer;

import io.micrometer.core.instrument.Counter;
import io.smallrye.mutiny.Uni;
import io.vertx.core.buffer.Buffer;
import io.vertx.mutiny.sqlclient.SqlClient;
import io.vertx.mutiny.sqlclient.Tuple;
import java.util.List;
import java.util.Objects;
import org.jboss.logging.Logger;
import org.jspecify.annotations.Nullable;

/**
 * Keeps a service's bad records in a table, for an operator to inspect.
 *
 * @param insert an {@code insert into ... select} without its "from". It can select {@code topic},
 *     {@code partition}, {@code "offset"}, {@code value} and {@code cause}
 */
public record SetAsideRecords(String insert, Counter count) {
  private static final Logger LOG = Logger.getLogger(SetAsideRecords.class);
  private static final String FROM =
      """
       from (values ($1::text, $2::int, $3::bigint, $4::bytea, $5::text))
      bad (topic, partition, "offset", value, cause) on conflict do nothing""";

  /** Safe to repeat. */
  public Uni<Void> store(SqlClient sql, BadRecord bad) {
    var record = bad.record();
    var value = Buffer.buffer(Objects.requireNonNullElse(record.value(), new byte[0]));
    var row = Tuple.of(record.topic(), record.partition(), record.offset(), value, bad.cause());
    return sql.preparedQuery(insert + FROM).execute(row).replaceWithVoid();
  }

  /** Counts the records and logs the first, with the failure unless that has been logged. */
  public void report(List<BadRecord> records, @Nullable Throwable failure) {
    count.increment(records.size());
    var first = records.get(0).record();
    String message =
        "Setting %d records aside, the first at offset %d of partition %d of %s: %s"
            .formatted(
                records.size(),
                first.offset(),
                first.partition(),
                first.topic(),
                records.get(0).cause());
    LOG.log(failure == null ? Logger.Level.WARN : Logger.Level.ERROR, message, failure);
  }
}
