package turboprop.admin.launch.admission;

import java.time.Instant;
import java.util.Comparator;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import turboprop.admin.launch.placement.Candidates;
import turboprop.state.v1.Demand;

/**
 * The executions that start now: earliest deadline first, skipping those that are blocked. A
 * blocked execution blocks only its own lane, so it is enough to look at the front of each lane.
 *
 * @param admitted by id and in order, each with the clusters that had room for it
 * @param cutShort whether another round may admit more
 */
record AdmissionRound(Map<Long, Candidates> admitted, boolean cutShort) {
  private static final int MAX_ADMISSIONS = 200;

  /** Counts the admitted executions in the capacity. */
  static AdmissionRound of(List<WaitingExecution> fronts, AdmissionCapacity capacity) {
    Map<Long, Candidates> admitted = new LinkedHashMap<>();
    Set<Demand> blocked = new HashSet<>();
    Set<Demand> deadlocked = PlanDeadlocks.among(atPlanLimit(fronts, capacity));
    for (WaitingExecution waiter :
        fronts.stream()
            .sorted(
                Comparator.comparing(WaitingExecution::deadline)
                    .thenComparingLong(WaitingExecution::id))
            .toList()) {
      boolean passesLimit = deadlocked.contains(waiter.demand());
      Demand demand =
          passesLimit ? waiter.demand().toBuilder().clearPlanLimit().build() : waiter.demand();
      if (blocked.contains(demand) || capacity.waitReason(demand).isPresent()) {
        blocked.add(demand);
        continue;
      }
      Candidates candidates = capacity.candidates(demand);
      String cluster = candidates.pick(waiter.key()).orElseThrow();
      capacity.take(
          new AdmissionCapacity.RunningGroup(
              cluster,
              demand.getProject(),
              demand.getDomain(),
              waiter.plan(),
              AdmissionCapacity.takesPlace(demand),
              demand.getEagerParent()),
          1);
      admitted.put(waiter.id(), candidates);
      // Start over if this lane has unread executions, which may have earlier deadlines, or if this
      // child has passed a limit, which may already have ended a deadlock.
      if (waiter.lastFetched() || passesLimit || admitted.size() == MAX_ADMISSIONS) {
        return new AdmissionRound(admitted, true);
      }
    }
    return new AdmissionRound(admitted, false);
  }

  private static List<Demand> atPlanLimit(
      List<WaitingExecution> fronts, AdmissionCapacity capacity) {
    return fronts.stream()
        .map(WaitingExecution::demand)
        .distinct()
        .filter(demand -> capacity.planIsFull(demand).isPresent())
        .toList();
  }

  /**
   * An execution in the queue. Those with equal demands form a lane.
   *
   * @param key its project, domain and name
   * @param plan empty for a single task
   * @param lastFetched whether it is the last that was read of its lane, so more may wait behind it
   */
  record WaitingExecution(
      long id,
      String key,
      Instant deadline,
      Demand demand,
      Optional<PlanName> plan,
      boolean lastFetched) {}
}
