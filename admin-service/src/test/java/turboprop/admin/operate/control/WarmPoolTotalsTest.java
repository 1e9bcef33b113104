package turboprop.admin.operate.control;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import org.junit.jupiter.api.Test;
import turboprop.v1.InstanceStatus;
import turboprop.v1.WarmPool;

class WarmPoolTotalsTest {
  private static WarmPool pool(String id, int size, String problem) {
    return WarmPool.newBuilder()
        .setId(id)
        .setStarting(size)
        .setIdle(2 * size)
        .setBusy(3 * size)
        .setWaiting(4 * size)
        .setHits(5L * size)
        .setMisses(6L * size)
        .setProblem(problem)
        .build();
  }

  private static InstanceStatus gateway(WarmPool... pools) {
    return InstanceStatus.newBuilder().addAllWarmPools(List.of(pools)).build();
  }

  @Test
  void addsUpEqualPoolsAndKeepsAnyProblem() {
    var gateways =
        List.of(gateway(pool("b", 1, ""), pool("a", 1, "")), gateway(pool("a", 2, "it broke")));
    assertThat(WarmPoolTotals.of(gateways))
        .containsExactly(pool("a", 3, "it broke"), pool("b", 1, ""));
  }
}
