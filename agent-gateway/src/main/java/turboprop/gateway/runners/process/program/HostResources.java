package turboprop.gateway.runners.process.program;

import java.math.BigDecimal;
import java.math.RoundingMode;
import java.util.Optional;
import turboprop.gateway.pod.spec.DeclaredPod;

/** What a task itself asks for, with memory in bytes and 0 for nothing. The platform's defaults are sized for pods, and do not apply. */
public record HostResources(long millicores, long memory, long gpus, long memoryLimit) {
  public static final HostResources NONE = new HostResources(0, 0, 0, 0);

  /** More than any host has, and small enough for every sum and for a cgroup. */
  private static final BigDecimal MOST = BigDecimal.valueOf(1L << 60);

  static HostResources of(DeclaredPod pod) {
    return new HostResources(
        whole(pod.request("cpu").map(cores -> cores.movePointRight(3))),
        whole(pod.request("memory")),
        whole(pod.request(DeclaredPod.GPU)),
        whole(pod.limit("memory")));
  }

  private static long whole(Optional<BigDecimal> amount) {
    return amount.orElse(BigDecimal.ZERO).min(MOST).setScale(0, RoundingMode.CEILING).longValue();
  }
}
