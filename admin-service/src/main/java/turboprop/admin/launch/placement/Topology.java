package turboprop.admin.launch.placement;

import java.util.Collection;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.SortedMap;
import java.util.SortedSet;
import java.util.TreeMap;
import java.util.TreeSet;
import turboprop.runtime.config.Configuration;
import turboprop.runtime.config.Section;
import turboprop.state.v1.Demand;

/** The configured clusters, and the labels and pools that refer to them. */
public final class Topology {
  private static final String CLUSTER_NAME = "[a-z0-9]([a-z0-9-]{0,61}[a-z0-9])?";

  private final SortedSet<String> clusters = new TreeSet<>();
  private final Set<String> disabled = new TreeSet<>();
  private final SortedMap<String, Map<String, Double>> weightsByLabel = new TreeMap<>();
  private final SortedMap<String, ClusterPool> pools = new TreeMap<>();
  private final Map<String, String> poolByDomain = new TreeMap<>();
  private final String defaultLabel;

  private Topology(Configuration configuration, String soleCluster) {
    Section section = configuration.section("clusters");
    section.sections("clusterConfigs").forEach(this::readCluster);
    if (clusters.isEmpty()) {
      clusters.add(soleCluster);
    }
    section.sectionMap("labelClusterMap").forEach(this::readLabel);
    configuration.section("turboprop").sectionMap("pools").forEach(this::readPool);
    configuration
        .section("clusterPools")
        .sectionMap("clusterPoolAssignments")
        .forEach(this::readAssignment);
    defaultLabel =
        section
            .value("defaultExecutionLabel", name -> name.isEmpty() ? "" : knownLabel(name))
            .orElse("");
  }

  /** If no cluster is configured, {@code soleCluster} is the only one. */
  public static Topology read(Configuration configuration, String soleCluster) {
    return new Topology(configuration, soleCluster);
  }

  public SortedSet<String> clusters() {
    return Collections.unmodifiableSortedSet(clusters);
  }

  public boolean isDisabled(String cluster) {
    return disabled.contains(cluster);
  }

  /** Empty if there is none. */
  public String defaultLabel() {
    return defaultLabel;
  }

  /** Empty if there is none. */
  public String poolOfDomain(String domain) {
    return poolByDomain.getOrDefault(domain, "");
  }

  public boolean hasLabels() {
    return !weightsByLabel.isEmpty();
  }

  public boolean hasPools() {
    return !pools.isEmpty();
  }

  public List<String> labelsOf(String cluster) {
    return weightsByLabel.entrySet().stream()
        .filter(label -> label.getValue().containsKey(cluster))
        .map(Map.Entry::getKey)
        .toList();
  }

  public List<String> poolsOf(String cluster) {
    return pools.values().stream()
        .filter(pool -> pool.clusters().contains(cluster))
        .map(ClusterPool::name)
        .toList();
  }

  /** Returns the name, or throws an {@link IllegalArgumentException} that lists the known ones. */
  public String knownCluster(String name) {
    return known("cluster", name, clusters);
  }

  /** As {@link #knownCluster}. */
  public String knownLabel(String name) {
    return known("cluster label", name, weightsByLabel.keySet());
  }

  /** As {@link #knownCluster}. */
  public String knownPool(String name) {
    return known("cluster pool", name, pools.keySet());
  }

  /** Every cluster, with what label, pool and reservations make of it. Health plays no part. */
  public List<Candidate> candidates(Demand demand) {
    List<Candidate> all = clusters.stream().map(cluster -> judge(cluster, demand)).toList();
    boolean weighted = all.stream().anyMatch(candidate -> candidate.weight() > 0);
    return all.stream()
        .map(
            candidate -> {
              if (!candidate.isOpen() || candidate.weight() > 0) {
                return candidate;
              }
              return weighted
                  ? Candidate.excluded(
                      candidate.cluster(), "has weight 0 under label '" + demand.getLabel() + "'")
                  : new Candidate(candidate.cluster(), 1, "");
            })
        .toList();
  }

  private Candidate judge(String cluster, Demand demand) {
    String label = demand.getLabel();
    String pool = demand.getPool();
    Map<String, Double> weights = weightsByLabel.getOrDefault(label, Map.of());
    if (!label.isEmpty() && !weights.containsKey(cluster)) {
      return Candidate.excluded(cluster, "does not have label '" + label + "'");
    }
    if (!pool.isEmpty() && !poolsOf(cluster).contains(pool)) {
      return Candidate.excluded(cluster, "is not in pool '" + pool + "'");
    }
    return reservation(cluster, demand)
        .map(because -> Candidate.excluded(cluster, because))
        .orElseGet(() -> new Candidate(cluster, weights.getOrDefault(cluster, 1.0), ""));
  }

  private Optional<String> reservation(String cluster, Demand demand) {
    for (ClusterPool pool : pools.values()) {
      if (!pool.reserves(cluster)) {
        continue;
      }
      if (!pool.isFor(demand.getProject(), demand.getDomain())) {
        return Optional.of("is in pool '" + pool.name() + "', which is reserved for others");
      }
      if (demand.getLabel().isEmpty() && demand.getPool().isEmpty()) {
        return Optional.of(
            "is in the reserved pool '" + pool.name() + "', which was not asked for");
      }
    }
    return Optional.empty();
  }

  private void readCluster(Section entry) {
    String name = entry.requiredString("name");
    if (!name.matches(CLUSTER_NAME)) {
      throw entry.invalid(
          "name",
          "must be up to 63 lower-case letters, digits and inner hyphens, got '" + name + "'");
    }
    if (!clusters.add(name)) {
      throw entry.invalid("name", "names cluster '" + name + "' a second time");
    }
    if (!entry.bool("enabled", true)) {
      disabled.add(name);
    }
  }

  private void readLabel(String label, Section members) {
    Map<String, Double> weights = new TreeMap<>();
    for (Section member : members.asList()) {
      String cluster = member.required("id", this::knownCluster);
      double weight = member.decimal("weight", 1);
      if (weight < 0 || !Double.isFinite(weight)) {
        throw member.invalid("weight", "must be zero or more, got " + weight);
      }
      if (weights.put(cluster, weight) != null) {
        throw member.invalid("id", "names cluster '" + cluster + "' a second time");
      }
    }
    if (weights.isEmpty()) {
      throw members.invalid("must list at least one cluster");
    }
    weightsByLabel.put(label, weights);
  }

  private void readPool(String name, Section pool) {
    Set<String> members = new TreeSet<>(pool.strings("clusters"));
    if (members.isEmpty()) {
      throw pool.invalid("clusters", "must list at least one cluster");
    }
    for (String member : members) {
      if (!clusters.contains(member)) {
        throw pool.invalid("clusters", unknown("cluster", member, clusters));
      }
    }
    pools.put(
        name,
        new ClusterPool(
            name,
            members,
            pool.sections("reservedFor").stream().map(Topology::readTenant).toList()));
  }

  private static ClusterPool.Tenant readTenant(Section entry) {
    ClusterPool.Tenant tenant =
        new ClusterPool.Tenant(entry.string("project", ""), entry.string("domain", ""));
    if (tenant.project().isEmpty() && tenant.domain().isEmpty()) {
      throw entry.invalid("must name a project, a domain or both");
    }
    return tenant;
  }

  private void readAssignment(String domain, Section assignment) {
    assignment.value("pool", this::knownPool).ifPresent(pool -> poolByDomain.put(domain, pool));
  }

  private static String known(String kind, String name, Collection<String> names) {
    if (!names.contains(name)) {
      throw new IllegalArgumentException(unknown(kind, name, names));
    }
    return name;
  }

  private static String unknown(String kind, String name, Collection<String> names) {
    String known = names.isEmpty() ? "none is configured" : "known: " + String.join(", ", names);
    return "there is no %s '%.100s' (%s)".formatted(kind, name, known);
  }

  /** A named set of clusters. Anybody may run on them unless they are reserved for tenants. */
  private record ClusterPool(String name, Set<String> clusters, List<Tenant> reservedFor) {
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
}
