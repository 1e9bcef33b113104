package turboprop.gateway.core.routing;

import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/**
 * One agent plugin at one moment, as routing sees it.
 *
 * @param deployments in the order in which they win a task type
 * @param mappings task types to the names of deployments, which may not exist
 */
public record PluginView(
    AgentPlugin plugin,
    List<Member> deployments,
    Map<String, String> mappings,
    Set<String> supportedTypes) {

  public record Member(String name, AgentHealth health) {}

  public Optional<Member> deployment(String name) {
    return deployments.stream().filter(member -> member.name().equals(name)).findFirst();
  }

  public Optional<Member> defaultDeployment() {
    return deployment(plugin.defaultKey);
  }
}
