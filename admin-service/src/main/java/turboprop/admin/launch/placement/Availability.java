package turboprop.admin.launch.placement;

import java.util.Map;
import java.util.Optional;
import turboprop.v1.Cluster;

/**
 * Which clusters take work at one moment.
 *
 * @param orders DRAINING or ABANDONED, for the clusters that an operator has said so of
 * @param outages what each cluster that is down lacks, such as "has no live gateway"
 */
public record Availability(
    Topology topology, Map<String, Cluster.State> orders, Map<String, String> outages) {
  public Availability {
    orders = Map.copyOf(orders);
    outages = Map.copyOf(outages);
  }

  public Cluster.State state(String cluster) {
    Cluster.State order = orders.get(cluster);
    if (order == Cluster.State.ABANDONED) {
      return order;
    }
    if (topology.isDisabled(cluster)) {
      return Cluster.State.DISABLED;
    }
    if (order != null) {
      return order;
    }
    return outages.containsKey(cluster) ? Cluster.State.DOWN : Cluster.State.HEALTHY;
  }

  /** Why the cluster takes no new work. */
  Optional<String> refusal(String cluster) {
    return state(cluster) == Cluster.State.DRAINING
        ? Optional.of("is draining")
        : refusalOfChildren(cluster);
  }

  /** Why the cluster does not even take the children of its own executions. */
  Optional<String> refusalOfChildren(String cluster) {
    return switch (state(cluster)) {
      case ABANDONED -> Optional.of("is abandoned");
      case DISABLED -> Optional.of("is disabled");
      default -> Optional.ofNullable(outages.get(cluster));
    };
  }
}
