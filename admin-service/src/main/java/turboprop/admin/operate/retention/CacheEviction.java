package turboprop.admin.operate.retention;

import io.vertx.mutiny.sqlclient.Row;
import java.time.Duration;
import java.util.List;
import turboprop.admin.base.error.NotFound;
import turboprop.admin.base.name.IdentifierRules;
import turboprop.admin.base.rows.ExecutionIds;
import turboprop.admin.history.cache.CacheTables;
import turboprop.admin.store.ExecutionViewSql;
import turboprop.runtime.machine.Records;
import turboprop.v1.EvictCacheRequest;
import turboprop.v1.Transition;

/** Removes cache entries, and makes the deleted executions whose data they kept due for a sweep. */
record CacheEviction(BlockingSql sql) {

  /** Returns the number of entries that were removed. */
  long ofNode(EvictCacheRequest request) {
    String nodeId = request.getNodeId();
    IdentifierRules.require("node id", nodeId);
    Row node =
        BlockingSql.await(
            ExecutionIds.get(sql.client(), ExecutionViewSql.NODE_EXTENT, request.getId(), nodeId));
    if (node.getString("node_id") == null) {
      throw new NotFound(
          "There is no node '%s' in execution %s".formatted(nodeId, Records.key(request.getId())));
    }
    long[] evicted = {0};
    TransitionPages.read(
        sql,
        node.getLong("id"),
        0,
        node.getLong("last_sequence"),
        page -> {
          List<String> keys = page.stream().flatMap(t -> keysOf(nodeId, t).stream()).toList();
          evicted[0] += keys.isEmpty() ? 0 : sql.run(CacheTables.EVICT_BY_KEY, keys).size();
        });
    return evicted[0];
  }

  void olderThan(Duration age) {
    sql.drain(CacheTables.EVICT_BY_AGE, age.toMillis() / 1e3);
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
