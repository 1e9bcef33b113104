package turboprop.admin.operate.control;

import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import turboprop.v1.InstanceStatus;
import turboprop.v1.WarmPool;

/** Adds up the pools of warm pods that a cluster's gateways keep for the same kind of attempt. */
final class WarmPoolTotals {
  private WarmPoolTotals() {}

  static List<WarmPool> of(List<InstanceStatus> gateways) {
    Map<String, WarmPool> totals = new TreeMap<>();
    for (InstanceStatus gateway : gateways) {
      for (WarmPool pool : gateway.getWarmPoolsList()) {
        String name = String.join("/", pool.getProject(), pool.getDomain(), pool.getId());
        totals.merge(name, pool, WarmPoolTotals::sum);
      }
    }
    return List.copyOf(totals.values());
  }

  private static WarmPool sum(WarmPool one, WarmPool other) {
    return one.toBuilder()
        .setStarting(one.getStarting() + other.getStarting())
        .setIdle(one.getIdle() + other.getIdle())
        .setBusy(one.getBusy() + other.getBusy())
        .setWaiting(one.getWaiting() + other.getWaiting())
        .setHits(one.getHits() + other.getHits())
        .setMisses(one.getMisses() + other.getMisses())
        .setProblem(one.getProblem().isEmpty() ? other.getProblem() : one.getProblem())
        .build();
  }
}
