package turboprop.admin.admission;

import java.util.Comparator;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import turboprop.admin.placement.Candidates;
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
    for (Waiter waiter :
        fronts.stream()
            .sorted(Comparator.comparing(Waiter::deadline).thenComparingLong(Waiter::id))
            .toList()) {
      Demand demand = waiter.demand();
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
              Room.takesPlace(demand)),
          1);
      admitted.put(waiter.id(), candidates);
      // Behind the last one in sight there may be a deadline earlier than any that is left here.
      if (waiter.lastInSight() || admitted.size() == MAX_ADMISSIONS) {
        return new Round(admitted, true);
      }
    }
    return new Round(admitted, false);
  }
}
