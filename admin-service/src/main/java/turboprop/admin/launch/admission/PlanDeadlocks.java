package turboprop.admin.launch.admission;

import com.google.common.collect.HashMultimap;
import com.google.common.collect.Iterables;
import com.google.common.collect.SetMultimap;
import com.google.common.graph.Traverser;
import java.util.Collection;
import java.util.Set;
import java.util.stream.Collectors;
import turboprop.state.v1.Demand;

/**
 * Finds deadlocks between launch plans' concurrency limits. If an execution of A waits for a child
 * of B while one of B waits for a child of A, and both plans are full, neither ever ends.
 */
final class PlanDeadlocks {
  private PlanDeadlocks() {}

  /** The demands that are part of a cycle. Every given demand's launch plan must be full. */
  static Set<Demand> among(Collection<Demand> blocked) {
    // For each plan, the full plans that descendants of its executions wait for.
    SetMultimap<Long, Long> waitsFor = HashMultimap.create();
    for (Demand demand : blocked) {
      demand.getPlansHeldAboveList().forEach(held -> waitsFor.put(held, wanted(demand)));
    }
    Traverser<Long> plans = Traverser.forGraph(waitsFor::get);
    return blocked.stream().filter(demand -> leadsBack(demand, plans)).collect(Collectors.toSet());
  }

  private static boolean leadsBack(Demand demand, Traverser<Long> plans) {
    return Iterables.any(
        plans.breadthFirst(wanted(demand)), demand.getPlansHeldAboveList()::contains);
  }

  private static long wanted(Demand demand) {
    return PlanName.digest(PlanName.of(demand.getPlanLimit()).toString());
  }
}
