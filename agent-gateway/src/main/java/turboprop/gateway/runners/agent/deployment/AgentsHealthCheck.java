package turboprop.gateway.runners.agent.deployment;

import jakarta.inject.Singleton;
import java.time.Instant;
import org.eclipse.microprofile.health.HealthCheck;
import org.eclipse.microprofile.health.HealthCheckResponse;
import org.eclipse.microprofile.health.HealthCheckResponseBuilder;
import org.eclipse.microprofile.health.Readiness;
import turboprop.v1.AgentDeployment;

/** Shows each deployment on the health page. Always up: the gateway is ready without agents. */
@Readiness
@Singleton
public final class AgentsHealthCheck implements HealthCheck {
  private final Agents agents;

  public AgentsHealthCheck(Agents agents) {
    this.agents = agents;
  }

  @Override
  public HealthCheckResponse call() {
    HealthCheckResponseBuilder response = HealthCheckResponse.named("agents").up();
    for (AgentDeployment agent : agents.describe()) {
      String name = agent.getName();
      response
          .withData(name + ".state", AgentMetrics.nameOf(agent.getState()))
          .withData(name + ".endpoint", agent.getEndpoint())
          .withData(name + ".taskTypes", Deployment.text(agent.getTaskTypesList()))
          .withData(
              name + ".lastContact",
              agent.hasLastContact()
                  ? Instant.ofEpochSecond(agent.getLastContact().getSeconds()).toString()
                  : "never")
          .withData(name + ".lastError", agent.getLastError());
    }
    return response.build();
  }
}
