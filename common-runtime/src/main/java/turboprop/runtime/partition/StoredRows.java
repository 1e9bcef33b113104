package turboprop.runtime.partition;

import io.smallrye.mutiny.Uni;
import io.vertx.mutiny.sqlclient.Pool;
import io.vertx.mutiny.sqlclient.Tuple;
import java.time.Duration;
import java.util.HashSet;
import java.util.List;
import java.util.Set;

/** Looks at what a service has committed, in any partition and whoever owns it. */
public final class StoredRows {
  private static final Duration PATIENCE = Duration.ofSeconds(30);

  public record RowName(String entity, String name) {}

  private final Pool pool;
  private final String query;

  /** Takes the same names as {@link PartitionHosts#open}. */
  public StoredRows(Pool pool, String service, String cluster) {
    this.pool = pool;
    this.query =
        """
        select entity, name from "%s".entity_rows
        where (entity, name) in (select * from unnest($1::text[], $2::text[]))"""
            .formatted((service + "_" + cluster).replace("\"", "\"\""));
  }

  public Uni<Set<RowName>> existing(List<RowName> rows) {
    Tuple arguments =
        Tuple.tuple()
            .addArrayOfString(rows.stream().map(RowName::entity).toArray(String[]::new))
            .addArrayOfString(rows.stream().map(RowName::name).toArray(String[]::new));
    return pool.preparedQuery(query)
        .execute(arguments)
        .ifNoItem()
        .after(PATIENCE)
        .fail()
        .map(
            result -> {
              Set<RowName> found = new HashSet<>();
              result.forEach(row -> found.add(new RowName(row.getString(0), row.getString(1))));
              return found;
            });
  }
}
