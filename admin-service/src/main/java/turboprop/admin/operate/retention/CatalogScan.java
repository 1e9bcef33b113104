package turboprop.admin.operate.retention;

import com.google.protobuf.ByteString;
import io.vertx.mutiny.sqlclient.Row;
import java.util.HashSet;
import java.util.List;
import java.util.NavigableSet;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Consumer;
import turboprop.admin.base.rows.Stored;

/**
 * Searches one kind of registered entity for pointers. A version never changes or goes, so a
 * process reads each once. For one thread only.
 */
final class CatalogScan {
  private static final int PAGE = 50;

  // An id is given out before its row is committed, so a lower one can still appear behind a young
  // row.
  private static final String UNSEEN =
      """
      select id, created_at < now() - interval '1 hour' as is_settled,
        case when id <> all($2) then %s end as content
      from admin.%s where id > $1 order by id limit %d
      """;

  private final String query;
  private final NavigableSet<Long> seenSinceSettled = new TreeSet<>();
  private long settled;

  private CatalogScan(String table, String content) {
    query = UNSEEN.formatted(content, table, PAGE);
  }

  static List<CatalogScan> ofEveryKind() {
    return List.of(
        new CatalogScan("launch_plans", "plan"),
        new CatalogScan("workflows", "convert_to(closure_uri, 'UTF8')"),
        new CatalogScan("tasks", "compiled"));
  }

  /**
   * @param keep stores the pointers before it returns
   */
  void advance(BlockingSql sql, PointerTracer tracer, Consumer<Set<DataPointer>> keep) {
    List<Row> page = after(sql, settled);
    while (!page.isEmpty()) {
      keep.accept(pointersIn(page, tracer));
      page.forEach(this::tickOff);
      page = after(sql, page.get(page.size() - 1).getLong("id"));
    }
  }

  private List<Row> after(BlockingSql sql, long id) {
    Long[] seen = seenSinceSettled.tailSet(id, false).stream().limit(PAGE).toArray(Long[]::new);
    return Stored.all(sql.run(query, id, seen), row -> row);
  }

  private static Set<DataPointer> pointersIn(List<Row> page, PointerTracer tracer) {
    Set<DataPointer> found = new HashSet<>();
    Set<String> opened = new HashSet<>();
    for (Row row : page) {
      var content = row.getDelegate().getBuffer("content");
      if (content != null) {
        tracer.trace(ByteString.copyFrom(content.getBytes()), opened, found::add);
      }
    }
    return found;
  }

  private void tickOff(Row row) {
    long id = row.getLong("id");
    if (row.getBoolean("is_settled")) {
      settled = id;
      seenSinceSettled.headSet(id, true).clear();
    } else {
      seenSinceSettled.add(id);
    }
  }
}
