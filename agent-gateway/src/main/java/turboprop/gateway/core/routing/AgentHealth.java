package turboprop.gateway.core.routing;

import flyteidl.admin.ListAgentsResponse;
import io.grpc.Status;
import java.util.Optional;
import turboprop.gateway.core.task.TaskReports;
import turboprop.gateway.runners.agent.client.CallFailure;
import turboprop.v1.AgentDeployment.State;

/**
 * What is known of a deployment, and how each piece of news changes that.
 *
 * @param listing the last good one; empty if the deployment has never said what it serves
 */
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

  /** ListAgents failed. UNIMPLEMENTED is an answer: the deployment lists nothing. */
  public AgentHealth notListed(CallFailure failure) {
    if (failure.code() == Status.Code.UNIMPLEMENTED) {
      AgentListing nothing = types().updatedBy(ListAgentsResponse.getDefaultInstance());
      return new AgentHealth(State.DEGRADED, Optional.of(nothing), "ListAgents is not implemented");
    }
    return failure.isOutage() ? unreachable(failure) : degraded(failure);
  }

  public AgentHealth degraded(CallFailure failure) {
    return new AgentHealth(State.DEGRADED, listing, brief(failure));
  }

  public AgentHealth unreachable(CallFailure failure) {
    return new AgentHealth(State.UNREACHABLE, listing, brief(failure));
  }

  private static String brief(CallFailure failure) {
    return TaskReports.shortened(failure.summary(), MAX_ERROR_BYTES)
        .replaceAll("[\\p{Cntrl}\\s]+", " ");
  }
}
