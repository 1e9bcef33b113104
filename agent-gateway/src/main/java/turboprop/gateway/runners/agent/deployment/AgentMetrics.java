package turboprop.gateway.runners.agent.deployment;

import io.grpc.Status;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Timer;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import turboprop.gateway.runners.agent.client.AgentMethod;
import turboprop.v1.AgentDeployment.State;

/** The meters of all deployments, each tagged with its {@code agent}. */
final class AgentMetrics {
  private record Series(String agent, AgentMethod call, Status.Code code) {}

  private final MeterRegistry registry;
  private final Map<Series, Timer> timers = new ConcurrentHashMap<>();

  AgentMetrics(MeterRegistry registry) {
    this.registry = registry;
  }

  static String nameOf(State state) {
    return state.name().toLowerCase(Locale.ROOT);
  }

  void watch(Deployment agent) {
    AgentMonitor monitor = agent.monitor;
    for (State state : List.of(State.UNKNOWN, State.HEALTHY, State.DEGRADED, State.UNREACHABLE)) {
      gauge(agent, "state", () -> monitor.health().state() == state ? 1 : 0)
          .tag("state", nameOf(state))
          .register(registry);
    }
    gauge(agent, "task.types", () -> agent.describe().getTaskTypesCount()).register(registry);
    gauge(agent, "last.contact.seconds", () -> agent.describe().getLastContact().getSeconds())
        .register(registry);
    gauge(agent, "jobs", agent.jobs::get).register(registry);
    gauge(agent, "starts.active", () -> agent.starts.usage().getUsed()).register(registry);
    gauge(agent, "starts.waiting", () -> agent.starts.usage().getWaiting()).register(registry);
  }

  void callEnded(String agent, AgentMethod call, Status.Code code, long nanos) {
    timers
        .computeIfAbsent(new Series(agent, call, code), this::timer)
        .record(nanos, TimeUnit.NANOSECONDS);
  }

  private Timer timer(Series series) {
    return registry.timer(
        "turboprop.agent.calls",
        "agent",
        series.agent(),
        "method",
        series.call().method,
        "status",
        series.code().name());
  }

  private static Gauge.Builder<Supplier<Number>> gauge(
      Deployment agent, String name, Supplier<Number> value) {
    return Gauge.builder("turboprop.agent." + name, value).tag("agent", agent.label);
  }
}
