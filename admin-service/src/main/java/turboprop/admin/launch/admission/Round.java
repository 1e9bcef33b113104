package turboprop.admin.launch.admission;

import java.util.Comparator;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import turboprop.admin.launch.placement.Candidates;
import turboprop.state.v1.Demand;

/**
 * Who starts now: earliest deadline first, passing over those that are blocked. A blocked waiter
 * blocks only its own lane, so it is enough to look at the front of each.
 *
 * @param admitted by id and in order, each with the clusters that had room for it
 * @param cutShort another round may admit more
 */
record Round(Map<Long, Candidates> admitted, boolean cutShort) {
  private static final int MAX_ADMISSIONS = 200;

  /** Takes the places of those it admits. */
  static Round of(List<Waiter> fronts, Room room) {
    Map<Long, Candidates> admitted = new LinkedHashMap<>();
    Set<Demand> blocked = new HashSet<>();
    Set<Demand> inStandoff = Standoffs.among(atPlanLimit(fronts, room));
    for (Waiter waiter :
        fronts.stream()
            .sorted(Comparator.comparing(Waiter::deadline).thenComparingLong(Waiter::id))
            .toList()) {
      boolean passesLimit = inStandoff.contains(waiter.demand());
      Demand demand =
          passesLimit ? waiter.demand().toBuilder().clearPlanLimit().build() : waiter.demand();
      if (blocked.contains(demand) || room.obstacle(demand).isPresent()) {
        blocked.add(demand);
        continue;
      }
      Candidates candidates = room.candidates(demand);
      String cluster = candidates.pick(waiter.key()).orElseThrow();
      room.take(
          new Room.Occupant(
              cluster,
              demand.getProject(),
              demand.getDomain(),
              waiter.plan(),
              Room.takesPlace(demand),
              demand.getEagerParent()),
          1);
      admitted.put(waiter.id(), candidates);
      // Behind the last one in sight there may be a deadline earlier than any that is left here.
      // And one child that passes a limit may be enough to end a standoff.
      if (waiter.lastInSight() || passesLimit || admitted.size() == MAX_ADMISSIONS) {
        return new Round(admitted, true);
      }
    }
    return new Round(admitted, false);
  }

  private static List<Demand> atPlanLimit(List<Waiter> fronts, Room room) {
    return fronts.stream()
        .map(Waiter::demand)
        .distinct()
        .filter(demand -> room.planIsFull(demand).isPresent())
        .toList();
  }
}
