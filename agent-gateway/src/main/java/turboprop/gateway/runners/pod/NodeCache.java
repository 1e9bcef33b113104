package turboprop.gateway.runners.pod;

import com.google.common.collect.HashMultimap;
import com.google.common.collect.SetMultimap;
import io.fabric8.kubernetes.api.model.Node;
import io.smallrye.mutiny.subscription.Cancellable;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jboss.logging.Logger;
import turboprop.gateway.core.runner.RunnerLoop;
import turboprop.gateway.runners.pod.state.NodeHealth;

/**
 * The health of the cluster's nodes. Nothing waits for it: until it is filled, and for as long as
 * the gateway may not read nodes, every node is presumed well. It runs on the loop.
 */
final class NodeCache {
  private static final Logger LOG = Logger.getLogger(NodeCache.class);
  private static final Duration RIGHTS_INTERVAL = Duration.ofMinutes(1);

  private final ApiServer api;
  private final ClusterCache cache;
  private final RunnerLoop loop;
  private final Map<String, NodeHealth> nodes = new HashMap<>();
  private final SetMultimap<String, Runnable> listeners = HashMultimap.create();
  private boolean filled;
  private boolean warned;

  NodeCache(ApiServer api, ClusterCache cache, RunnerLoop loop) {
    this.api = api;
    this.cache = cache;
    this.loop = loop;
  }

  void start() {
    api.checkNodeRights()
        .chain(() -> cache.watchNodes(this::onChanged, this::onRemoved))
        .emitOn(loop)
        .subscribe()
        .with(done -> onFilled(), this::onRefused);
  }

  /** A node that is newer than the cache also counts as deleted, so ask the API server too. */
  NodeHealth health(String node) {
    return nodes.getOrDefault(node, filled ? NodeHealth.DELETED : NodeHealth.PRESUMED_WELL);
  }

  Cancellable listen(String node, Runnable onChange) {
    listeners.put(node, onChange);
    return () -> listeners.remove(node, onChange);
  }

  private void onFilled() {
    filled = true;
    List.copyOf(listeners.values()).forEach(Runnable::run);
  }

  private void onRefused(Throwable cause) {
    if (!warned) {
      warned = true;
      LOG.warnf(
          "Cannot watch nodes, so a lost one is noticed only when Kubernetes deletes its pods: %s",
          ApiServer.message(cause));
    }
    loop.after(RIGHTS_INTERVAL, this::start);
  }

  private void onChanged(Node node) {
    NodeHealth health = NodeHealth.of(node);
    if (!health.equals(nodes.put(node.getMetadata().getName(), health))) {
      tellListeners(node);
    }
  }

  private void onRemoved(Node node) {
    nodes.remove(node.getMetadata().getName());
    tellListeners(node);
  }

  private void tellListeners(Node node) {
    List.copyOf(listeners.get(node.getMetadata().getName())).forEach(Runnable::run);
  }
}
