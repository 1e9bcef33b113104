package turboprop.propeller.engine.run;

import flyteidl.core.ArrayNode;
import flyteidl.core.Node;

/** Which maps without a concurrency count their elements against {@code max_parallelism}. */
public enum MapParallelism {
  /** None. */
  UNLIMITED,
  /** All. */
  WORKFLOW,
  /** Those whose concurrency is unset, and not those where it is 0. */
  HYBRID;

  boolean countsElementsOf(Node map) {
    ArrayNode array = map.getArrayNode();
    return map.hasArrayNode()
        && array.getParallelism() == 0
        && (this == WORKFLOW || (this == HYBRID && !array.hasParallelism()));
  }
}
