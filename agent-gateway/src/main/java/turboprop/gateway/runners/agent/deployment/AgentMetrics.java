package turboprop.gateway.runners.agent.deployment;

import io.grpc.Status;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.MeterRegistry;
import java.util.List;
import java.util.Locale;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import turboprop.gateway.runners.agent.client.AgentMethod;
import turboprop.v1.AgentDeployment.State;

/** The meters of all deployments, each tagged with its {@code agent}. */
record AgentMetrics(MeterRegistry registry) {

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
    registry
        .timer(
            "turboprop.agent.calls", "agent", agent, "method", call.method, "status", code.name())
        .record(nanos, TimeUnit.NANOSECONDS);
  }

  private static Gauge.Builder<Supplier<Number>> gauge(
      Deployment agent, String name, Supplier<Number> value) {
    return Gauge.builder("turboprop.agent." + name, value).tag("agent", agent.label);
  }
}
