package turboprop.gateway.agent;

import flyteidl.admin.ListAgentsResponse;
import io.grpc.Status;
import java.util.Optional;
import turboprop.gateway.task.Reports;
import turboprop.v1.AgentDeployment.State;

/**
 * What is known of a deployment, and how each piece of news changes that.
 *
 * @param listing the last good one; empty if the deployment has never said what it serves
 */
public record Health(State state, Optional<Listing> listing, String lastError) {
  public static final Health UNKNOWN = new Health(State.UNKNOWN, Optional.empty(), "");
  private static final int MAX_ERROR_BYTES = 1024;

  public boolean isReachable() {
    return state == State.HEALTHY || state == State.DEGRADED;
  }

  public Listing types() {
    return listing.orElse(Listing.EMPTY);
  }

  Health remembering(Listing stored) {
    return new Health(state, Optional.of(stored), lastError);
  }

  Health listed(ListAgentsResponse reply) {
    try {
      return new Health(State.HEALTHY, Optional.of(types().updatedBy(reply)), lastError);
    } catch (IllegalArgumentException e) {
      return new Health(State.DEGRADED, listing, String.valueOf(e.getMessage()));
    }
  }

  /** ListAgents failed. UNIMPLEMENTED is an answer: the deployment lists nothing. */
  Health notListed(CallFailure failure) {
    if (failure.code() == Status.Code.UNIMPLEMENTED) {
      Listing nothing = types().updatedBy(ListAgentsResponse.getDefaultInstance());
      return new Health(State.DEGRADED, Optional.of(nothing), "ListAgents is not implemented");
    }
    return failure.isOutage() ? unreachable(failure) : degraded(failure);
  }

  Health degraded(CallFailure failure) {
    return new Health(State.DEGRADED, listing, brief(failure));
  }

  Health unreachable(CallFailure failure) {
    return new Health(State.UNREACHABLE, listing, brief(failure));
  }

  private static String brief(CallFailure failure) {
    return Reports.shortened(failure.summary(), MAX_ERROR_BYTES)
        .replaceAll("[\\p{Cntrl}\\s]+", " ");
  }
}
