package turboprop.admin.launch.admission;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import turboprop.admin.launch.placement.Availability;
import turboprop.admin.launch.placement.Candidate;
import turboprop.admin.launch.placement.Candidates;
import turboprop.state.v1.Demand;

/**
 * Counts running executions against the limits, during one round of admission. A child runs in its
 * parent's place, so the limits of cluster and project do not apply to it. Propeller limits the
 * children of nodes, and this class limits those of eager tasks.
 */
final class AdmissionCapacity {
  /** A group of running executions, as limits count them. {@code eagerParent} is 0 if none. */
  record RunningGroup(
      String cluster,
      String project,
      String domain,
      Optional<PlanName> plan,
      boolean takesPlace,
      long eagerParent) {}

  private final AdmissionLimits limits;
  private final Availability availability;
  private final Map<String, Long> onCluster = new HashMap<>();
  private final Map<List<String>, Long> inProject = new HashMap<>();
  private final Map<PlanName, Long> ofPlan = new HashMap<>();
  private final Map<Long, Long> ofEagerParent = new HashMap<>();

  AdmissionCapacity(AdmissionLimits limits, Availability availability) {
    this.limits = limits;
    this.availability = availability;
  }

  void take(RunningGroup occupant, long count) {
    occupant.plan().ifPresent(plan -> ofPlan.merge(plan, count, Long::sum));
    ofEagerParent.merge(occupant.eagerParent(), count, Long::sum);
    if (occupant.takesPlace()) {
      onCluster.merge(occupant.cluster(), count, Long::sum);
      inProject.merge(List.of(occupant.project(), occupant.domain()), count, Long::sum);
    }
  }

  Optional<WaitReason> waitReason(Demand demand) {
    return planIsFull(demand)
        .or(() -> parentIsFull(demand))
        .or(() -> projectIsFull(demand))
        .or(() -> noCluster(demand));
  }

  /** As {@link #waitReason}, for an execution that is known to wait, if only for the next round. */
  WaitReason waitReasonOrTurn(Demand demand) {
    return waitReason(demand).orElse(new WaitReason("its turn", demand::equals));
  }

  Candidates candidates(Demand demand) {
    Candidates available = Candidates.available(demand, availability);
    return takesPlace(demand) ? available.without(this::clusterIsFull) : available;
  }

  static boolean takesPlace(Demand demand) {
    return demand.getParentCluster().isEmpty();
  }

  Optional<WaitReason> planIsFull(Demand demand) {
    PlanName plan = PlanName.of(demand.getPlanLimit());
    int limit = demand.getPlanLimit().getMax();
    if (hasRoom(ofPlan.getOrDefault(plan, 0L), limit)) {
      return Optional.empty();
    }
    return Optional.of(
        new WaitReason(
            "room in launch plan %s, which is at its limit of %d".formatted(plan, limit),
            other -> PlanName.of(other.getPlanLimit()).equals(plan)));
  }

  private Optional<WaitReason> parentIsFull(Demand demand) {
    long parent = demand.getEagerParent();
    int limit = limits.ofEagerParent();
    if (parent == 0 || hasRoom(ofEagerParent.getOrDefault(parent, 0L), limit)) {
      return Optional.empty();
    }
    return Optional.of(
        new WaitReason(
            "room among its parent's children, which are at their limit of " + limit,
            other -> other.getEagerParent() == parent));
  }

  private Optional<WaitReason> projectIsFull(Demand demand) {
    String project = demand.getProject();
    String domain = demand.getDomain();
    int limit = limits.ofProject(project, domain);
    if (!takesPlace(demand)
        || hasRoom(inProject.getOrDefault(List.of(project, domain), 0L), limit)) {
      return Optional.empty();
    }
    return Optional.of(
        new WaitReason(
            "room in %s/%s, which is at its limit of %d".formatted(project, domain, limit),
            other ->
                takesPlace(other)
                    && other.getProject().equals(project)
                    && other.getDomain().equals(domain)));
  }

  private Optional<WaitReason> noCluster(Demand demand) {
    Candidates candidates = candidates(demand);
    if (!candidates.isEmpty()) {
      return Optional.empty();
    }
    Set<String> wanted = wanted(demand);
    return Optional.of(
        new WaitReason(
            "a cluster: " + candidates.exclusions(),
            other -> wanted(other).stream().anyMatch(wanted::contains)));
  }

  private Set<String> wanted(Demand demand) {
    return Candidates.configured(demand, availability.topology())
        .open()
        .map(Candidate::cluster)
        .collect(Collectors.toSet());
  }

  private Optional<String> clusterIsFull(String cluster) {
    int limit = limits.ofCluster(cluster);
    return hasRoom(onCluster.getOrDefault(cluster, 0L), limit)
        ? Optional.empty()
        : Optional.of("is at its limit of " + limit);
  }

  private static boolean hasRoom(long running, int limit) {
    return limit == 0 || running < limit;
  }

  /**
   * What keeps an execution from starting.
   *
   * @param waitingFor completes "Waiting for ..."
   * @param holdsUp whether another demand queues for the same thing
   */
  record WaitReason(String waitingFor, Predicate<Demand> holdsUp) {}
}
