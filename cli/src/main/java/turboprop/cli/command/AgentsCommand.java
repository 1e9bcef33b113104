package turboprop.cli.command;

import static java.util.stream.Collectors.joining;

import java.time.Instant;
import java.util.List;
import picocli.CommandLine.Command;
import turboprop.cli.output.DisplayText;
import turboprop.cli.output.TextTable;
import turboprop.v1.AgentDeployment;
import turboprop.v1.InstanceStatus;
import turboprop.v1.ListAgentDeploymentsRequest;

@Command(name = "agents", description = "Show each agent deployment, as each gateway sees it.")
public final class AgentsCommand extends ClientCommand implements Runnable {

  @Override
  public void run() {
    var answer =
        connection.call(
            api -> api.listAgentDeployments(ListAgentDeploymentsRequest.getDefaultInstance()));
    output.print(answer, () -> render(answer.getGatewaysList(), Instant.now()));
  }

  static String render(List<InstanceStatus> gateways, Instant now) {
    if (gateways.isEmpty()) {
      return "No gateway is running.";
    }
    if (gateways.stream().allMatch(gateway -> gateway.getAgentsCount() == 0)) {
      return "No agent is configured. Add one under plugins.agent-service.";
    }
    var table =
        new TextTable()
            .row(
                "GATEWAY",
                "AGENT",
                "ENDPOINT",
                "STATE",
                "TASK TYPES",
                "LAST CONTACT",
                "LAST ERROR");
    for (InstanceStatus gateway : gateways) {
      for (AgentDeployment agent : gateway.getAgentsList()) {
        table.row(
            gateway.getCluster() + "/" + gateway.getInstance(),
            agent.getName(),
            agent.getEndpoint(),
            DisplayText.of(agent.getState()),
            agent.getTaskTypesList().stream().map(AgentsCommand::name).collect(joining(", ")),
            DisplayText.ago(agent.getLastContact(), now),
            agent.getLastError());
      }
    }
    return table.toString();
  }

  private static String name(AgentDeployment.TaskType type) {
    return type.getName()
        + (type.getVersion() == 0 ? "" : " v" + type.getVersion())
        + (type.getSync() ? " (sync)" : "");
  }
}
