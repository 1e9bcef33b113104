package turboprop.admin.history.cache;

import turboprop.v1.AttemptId;

/**
 * Who holds or awaits a lease: a node or a map element, through all of its attempts.
 *
 * @param element -1 for a node
 */
record Claimant(long execution, String nodeId, int element) {
  static final int WHOLE_NODE = -1;

  static Claimant of(long execution, AttemptId id) {
    return new Claimant(execution, id.getNodeId(), id.hasElement() ? id.getElement() : WHOLE_NODE);
  }

  static Claimant node(long execution, String nodeId) {
    return new Claimant(execution, nodeId, WHOLE_NODE);
  }

  Claimant node() {
    return node(execution, nodeId);
  }
}
