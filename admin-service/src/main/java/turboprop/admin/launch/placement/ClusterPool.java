package turboprop.admin.launch.placement;

import java.util.List;
import java.util.Set;

/**
 * A named set of clusters.
 *
 * @param reservedFor who alone may run on them; empty if anybody may
 */
record ClusterPool(String name, Set<String> clusters, List<Tenant> reservedFor) {
  /** An empty part matches anything. */
  record Tenant(String project, String domain) {
    boolean covers(String otherProject, String otherDomain) {
      return (project.isEmpty() || project.equals(otherProject))
          && (domain.isEmpty() || domain.equals(otherDomain));
    }
  }

  ClusterPool {
    clusters = Set.copyOf(clusters);
    reservedFor = List.copyOf(reservedFor);
  }

  boolean reserves(String cluster) {
    return !reservedFor.isEmpty() && clusters.contains(cluster);
  }

  boolean isFor(String project, String domain) {
    return reservedFor.stream().anyMatch(tenant -> tenant.covers(project, domain));
  }
}
