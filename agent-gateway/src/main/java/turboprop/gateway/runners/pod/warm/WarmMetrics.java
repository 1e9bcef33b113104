package turboprop.gateway.runners.pod.warm;

import flyteidl.core.WorkflowExecutionIdentifier;
import io.micrometer.core.instrument.Counter;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.MultiGauge;
import io.micrometer.core.instrument.Tags;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.function.ToIntFunction;
import turboprop.gateway.core.task.Attempt;
import turboprop.v1.WarmPool;

/** The latest figures of the pools, for metrics and for the heartbeat. Any thread may read them. */
final class WarmMetrics {
  private static final int POOLS_IN_HEARTBEAT = 100;

  private static final Map<String, ToIntFunction<WarmPool>> STATES =
      Map.of(
          "starting", WarmPool::getStarting, "idle", WarmPool::getIdle, "busy", WarmPool::getBusy);

  private final MeterRegistry meters;
  private final MultiGauge pods;
  private final MultiGauge waiting;
  private volatile List<WarmPool> pools = List.of();

  WarmMetrics(MeterRegistry meters) {
    this.meters = meters;
    pods =
        MultiGauge.builder("turboprop.gateway.warm.pods")
            .description("Warm pods, by pool and state")
            .register(meters);
    waiting =
        MultiGauge.builder("turboprop.gateway.warm.waiting")
            .description("Attempts that wait for a warm pod")
            .register(meters);
  }

  void count(Attempt attempt, String result) {
    WorkflowExecutionIdentifier execution = attempt.execution().getId();
    Counter.builder("turboprop.gateway.warm.attempts")
        .description("Attempts that asked for a warm pod, by what they got")
        .tags("project", execution.getProject(), "domain", execution.getDomain(), "result", result)
        .register(meters)
        .increment();
  }

  void update(List<WarmPool> latest) {
    pools = latest;
    List<MultiGauge.Row<?>> sizes = new ArrayList<>();
    List<MultiGauge.Row<?>> queues = new ArrayList<>();
    for (WarmPool pool : latest) {
      Tags tags =
          Tags.of("project", pool.getProject(), "domain", pool.getDomain(), "pool", pool.getId());
      STATES.forEach((state, size) -> sizes.add(row(tags.and("state", state), pool.getId(), size)));
      queues.add(row(tags, pool.getId(), WarmPool::getWaiting));
    }
    pods.register(sizes);
    waiting.register(queues);
  }

  List<WarmPool> largestPools() {
    return pools.stream()
        .sorted(Comparator.comparingInt(pool -> -(pool.getIdle() + pool.getBusy())))
        .limit(POOLS_IN_HEARTBEAT)
        .toList();
  }

  private MultiGauge.Row<?> row(Tags tags, String id, ToIntFunction<WarmPool> figure) {
    return MultiGauge.Row.of(
        tags, () -> pools.stream().filter(it -> it.getId().equals(id)).mapToInt(figure).sum());
  }
}
