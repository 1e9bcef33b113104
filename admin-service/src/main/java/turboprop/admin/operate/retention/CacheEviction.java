package turboprop.admin.operate.retention;

import io.vertx.mutiny.sqlclient.Row;
import io.vertx.mutiny.sqlclient.Tuple;
import java.time.Duration;
import java.util.List;
import turboprop.admin.base.error.NotFound;
import turboprop.admin.base.name.IdentifierRules;
import turboprop.admin.base.rows.ExecutionIds;
import turboprop.runtime.machine.Records;
import turboprop.v1.EvictCacheRequest;
import turboprop.v1.Transition;

/** Removes cache entries, and has the data that they held looked at again. */
final class CacheEviction {
  private static final String NODE =
      """
      select e.id, n.node_id,
        case when n.ended then n.last_sequence else e.last_sequence end as last_sequence
      from admin.executions e
      left join admin.node_executions n on n.execution_id = e.id and n.node_id = $4
      where
      """
          + ExecutionIds.NAMED;

  // Keys are locked in the order in which the record writes them.
  private static final String EVICT =
      """
      with evicted as (
        delete from admin.cache_entries where key in (
          select key from admin.cache_entries where %s order by key limit 1000 for update)
        returning key),
      released as (
        update admin.deleted_executions set due_at = clock_timestamp() where uid in (
          select uid from admin.data_pointers
          where cache_key <> '' and cache_key in (select key from evicted)))
      select key from evicted
      """;

  private static final String BY_KEY = EVICT.formatted("key = any($1)");
  private static final String BY_AGE =
      EVICT.formatted("extract(epoch from now() - written_at) > $1::float8");

  private final BlockingSql sql;

  CacheEviction(BlockingSql sql) {
    this.sql = sql;
  }

  /** Says how many entries went. */
  long ofNode(EvictCacheRequest request) {
    String nodeId = request.getNodeId();
    IdentifierRules.require("node id", nodeId);
    Tuple name = ExecutionIds.named(request.getId()).addString(nodeId);
    Row node =
        ExecutionIds.found(
            request.getId(),
            sql.client().preparedQuery(NODE).execute(name).await().atMost(BlockingSql.TIMEOUT));
    if (node.getString("node_id") == null) {
      throw new NotFound(
          "There is no node '%s' in execution %s".formatted(nodeId, Records.key(request.getId())));
    }
    long[] evicted = {0};
    Pages.read(
        sql,
        node.getLong("id"),
        0,
        node.getLong("last_sequence"),
        page -> {
          String[] keys =
              page.stream().flatMap(t -> keysOf(nodeId, t).stream()).toArray(String[]::new);
          evicted[0] += keys.length == 0 ? 0 : sql.run(BY_KEY, (Object) keys).size();
        });
    return evicted[0];
  }

  void olderThan(Duration age) {
    sql.drain(BY_AGE, age.toMillis() / 1e3);
  }

  private static List<String> keysOf(String nodeId, Transition transition) {
    var lookup = transition.getCacheLookupRequested();
    var write = transition.getCacheWriteRequested();
    if (lookup.getRequester().getNodeId().equals(nodeId)) {
      return List.of(lookup.getKey(), lookup.getFormerKey());
    }
    return write.getRequester().getNodeId().equals(nodeId) ? List.of(write.getKey()) : List.of();
  }
}
