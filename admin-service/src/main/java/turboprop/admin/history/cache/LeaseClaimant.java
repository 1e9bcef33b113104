package turboprop.admin.history.cache;

import turboprop.v1.AttemptId;

/** The node (element -1) or map element that holds or awaits a lease, across all its attempts. */
record LeaseClaimant(long execution, String nodeId, int element) {
  static final int WHOLE_NODE = -1;

  static LeaseClaimant of(long execution, AttemptId id) {
    return new LeaseClaimant(
        execution, id.getNodeId(), id.hasElement() ? id.getElement() : WHOLE_NODE);
  }

  static LeaseClaimant node(long execution, String nodeId) {
    return new LeaseClaimant(execution, nodeId, WHOLE_NODE);
  }

  LeaseClaimant node() {
    return node(execution, nodeId);
  }
}
