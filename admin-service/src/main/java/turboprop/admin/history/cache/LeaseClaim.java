package turboprop.admin.history.cache;

import turboprop.v1.AttemptId;
import turboprop.v1.ExecutionRef;

/** A place in the queue for a key's lease. The lowest ticket holds the lease. */
record LeaseClaim(
    String key, long ticket, long executionId, ExecutionRef execution, AttemptId requester) {

  LeaseClaimant claimant() {
    return LeaseClaimant.of(executionId, requester);
  }
}
