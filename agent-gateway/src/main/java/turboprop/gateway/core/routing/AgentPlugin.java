package turboprop.gateway.core.routing;

import java.util.Arrays;
import java.util.Optional;

/** Flyte's two agent plugins, in order of precedence. They differ only in their names. */
public enum AgentPlugin {
  CONNECTOR_SERVICE("connector-service", "defaultConnector", "connectors", "connectorForTaskTypes"),
  AGENT_SERVICE("agent-service", "defaultAgent", "agents", "agentForTaskTypes");

  private final String id;

  /** Also the name of the default deployment. */
  public final String defaultKey;

  public final String namedKey;
  public final String mappingKey;

  AgentPlugin(String id, String defaultKey, String namedKey, String mappingKey) {
    this.id = id;
    this.defaultKey = defaultKey;
    this.namedKey = namedKey;
    this.mappingKey = mappingKey;
  }

  public static Optional<AgentPlugin> withId(String id) {
    return Arrays.stream(values()).filter(plugin -> plugin.id.equals(id)).findFirst();
  }

  public String id() {
    return id;
  }

  /** The key that maps task types to this plugin's deployments. */
  public String mappingPath() {
    return "plugins." + id + "." + mappingKey;
  }
}
