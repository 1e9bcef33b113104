package turboprop.workflow.binding;

import flyteidl.core.LiteralMap;
import java.util.Optional;

/** The outputs of the finished nodes of one graph, by the ids in its template. */
@FunctionalInterface
public interface UpstreamOutputs {
  /** Empty if the node has none. The start node's outputs are the graph's inputs. */
  Optional<LiteralMap> outputs(String nodeId);
}
