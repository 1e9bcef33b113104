package turboprop.gateway.core.routing;

import flyteidl.admin.ListAgentsResponse;
import java.util.Optional;
import turboprop.gateway.core.task.TaskReports;
import turboprop.v1.AgentDeployment.State;

/** What is known of a deployment. The listing is its last good one, if it has ever given one. */
public record AgentHealth(State state, Optional<AgentListing> listing, String lastError) {
  public static final AgentHealth UNKNOWN = new AgentHealth(State.UNKNOWN, Optional.empty(), "");
  private static final int MAX_ERROR_BYTES = 1024;

  public boolean isReachable() {
    return state == State.HEALTHY || state == State.DEGRADED;
  }

  public AgentListing types() {
    return listing.orElse(AgentListing.EMPTY);
  }

  public AgentHealth remembering(AgentListing stored) {
    return new AgentHealth(state, Optional.of(stored), lastError);
  }

  public AgentHealth listed(ListAgentsResponse reply) {
    try {
      return new AgentHealth(State.HEALTHY, Optional.of(types().updatedBy(reply)), lastError);
    } catch (IllegalArgumentException e) {
      return new AgentHealth(State.DEGRADED, listing, String.valueOf(e.getMessage()));
    }
  }

  /** An agent that does not implement ListAgents is reachable, and lists no task types. */
  public AgentHealth listingNothing() {
    AgentListing nothing = types().updatedBy(ListAgentsResponse.getDefaultInstance());
    return new AgentHealth(State.DEGRADED, Optional.of(nothing), "ListAgents is not implemented");
  }

  public AgentHealth degraded(String error) {
    return new AgentHealth(State.DEGRADED, listing, brief(error));
  }

  public AgentHealth unreachable(String error) {
    return new AgentHealth(State.UNREACHABLE, listing, brief(error));
  }

  private static String brief(String error) {
    return TaskReports.shortened(error, MAX_ERROR_BYTES).replaceAll("[\\p{Cntrl}\\s]+", " ");
  }
}
