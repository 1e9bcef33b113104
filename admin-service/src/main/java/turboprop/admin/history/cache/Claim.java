package turboprop.admin.history.cache;

import turboprop.v1.AttemptId;
import turboprop.v1.ExecutionRef;

/** A place in the line for a key's lease. The lowest ticket holds the lease. */
record Claim(
    String key, long ticket, long executionId, ExecutionRef execution, AttemptId requester) {

  Claimant claimant() {
    return Claimant.of(executionId, requester);
  }
}
