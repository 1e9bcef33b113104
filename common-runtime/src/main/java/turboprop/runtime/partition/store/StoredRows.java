package turboprop.runtime.partition.store;

import io.smallrye.mutiny.Uni;
import io.vertx.mutiny.sqlclient.Pool;
import io.vertx.mutiny.sqlclient.Row;
import io.vertx.mutiny.sqlclient.Tuple;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.kafka.common.TopicPartition;

/** Reads what a service has committed, in any partition and whichever replica owns it. */
public final class StoredRows {
  private static final Duration TIMEOUT = Duration.ofSeconds(30);

  public record RowName(String entity, String name) {}

  private final Pool pool;
  private final String query;
  private final String offsetsQuery;
  private final String mentionsQuery;

  /** Reads the schema {@code <service>_<cluster>}. */
  public StoredRows(Pool pool, String service, String cluster) {
    String schema = (service + "_" + cluster).replace("\"", "\"\"");
    this.pool = pool;
    this.query =
        """
        select entity, name from "%s".entity_rows
        where (entity, name) in (select * from unnest($1::text[], $2::text[]))"""
            .formatted(schema);
    this.mentionsQuery =
        """
        select distinct text from "%s".entity_rows, unnest($2::text[]) as text
        where starts_with(name, $1) and position(convert_to(text, 'UTF8') in value) > 0"""
            .formatted(schema);
    this.offsetsQuery =
        """
        select key, partition, value::bigint from "%s".partitions, jsonb_each_text(offsets)
        where not starts_with(key, '%s')"""
            .formatted(schema, LostCommits.KEY_PREFIX);
  }

  /** The next offset to read, for each partition from which something has been committed. */
  public Uni<Map<TopicPartition, Long>> offsets() {
    return pool.preparedQuery(offsetsQuery)
        .execute()
        .map(rows -> PartitionStore.toMap(rows, StoredRows::partition, row -> row.getLong(2)));
  }

  public Uni<Set<RowName>> existing(List<RowName> rows) {
    Tuple arguments =
        Tuple.tuple()
            .addArrayOfString(rows.stream().map(RowName::entity).toArray(String[]::new))
            .addArrayOfString(rows.stream().map(RowName::name).toArray(String[]::new));
    return pool.preparedQuery(query)
        .execute(arguments)
        .ifNoItem()
        .after(TIMEOUT)
        .fail()
        .map(found -> Set.copyOf(PartitionStore.list(found, StoredRows::rowName)));
  }

  /** Those of the texts that occur in a row whose name has this prefix. It scans the table. */
  public Uni<Set<String>> mentioned(String namePrefix, List<String> texts) {
    return pool.preparedQuery(mentionsQuery)
        .execute(Tuple.of(namePrefix).addArrayOfString(texts.toArray(String[]::new)))
        .ifNoItem()
        .after(TIMEOUT)
        .fail()
        .map(found -> Set.copyOf(PartitionStore.list(found, row -> row.getString(0))));
  }

  private static TopicPartition partition(Row row) {
    return new TopicPartition(row.getString(0), row.getInteger(1));
  }

  private static RowName rowName(Row row) {
    return new RowName(row.getString(0), row.getString(1));
  }
}
