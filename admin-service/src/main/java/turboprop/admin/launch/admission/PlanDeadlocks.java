package turboprop.admin.launch.admission;

import java.util.ArrayDeque;
import java.util.Collection;
import java.util.Collections;
import java.util.Deque;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import turboprop.state.v1.Demand;

/**
 * Finds deadlocks between launch plans' concurrency limits. If an execution of A waits for a child
 * of B while one of B waits for a child of A, and both plans are full, neither ever ends.
 */
final class PlanDeadlocks {
  /** For each plan, the full plans that descendants of its executions wait for. */
  private final Map<Long, Set<Long>> waitsFor = new HashMap<>();

  private PlanDeadlocks(Collection<Demand> blocked) {
    for (Demand demand : blocked) {
      for (long held : demand.getPlansHeldAboveList()) {
        waitsFor.computeIfAbsent(held, unused -> new HashSet<>()).add(wanted(demand));
      }
    }
  }

  /**
   * Those demands that are part of a cycle. The launch plans of all the given ones must be full.
   */
  static Set<Demand> among(Collection<Demand> blocked) {
    PlanDeadlocks deadlocks = new PlanDeadlocks(blocked);
    return blocked.stream().filter(deadlocks::leadsBack).collect(Collectors.toSet());
  }

  private boolean leadsBack(Demand demand) {
    Set<Long> reached = new HashSet<>();
    Deque<Long> next = new ArrayDeque<>();
    next.add(wanted(demand));
    while (!next.isEmpty()) {
      Long plan = next.remove();
      if (reached.add(plan)) {
        next.addAll(waitsFor.getOrDefault(plan, Set.of()));
      }
    }
    return !Collections.disjoint(reached, demand.getPlansHeldAboveList());
  }

  private static long wanted(Demand demand) {
    return PlanName.digest(PlanName.of(demand.getPlanLimit()).toString());
  }
}
