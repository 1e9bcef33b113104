package turboprop.propeller.engine.run;

import flyteidl.core.Alias;
import flyteidl.core.Binding;
import flyteidl.core.Literal;
import flyteidl.core.LiteralMap;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import turboprop.v1.Data;
import turboprop.workflow.binding.Bindings;
import turboprop.workflow.binding.Bindings.UpstreamOutputs;

/** Bindings, with the outputs of the nodes that they mention. */
public record BindingSources(List<Binding> bindings, Map<String, Produced> byNode) {
  private static final int MAX_INLINE_NODES = 2048;

  record Produced(Data outputs, List<Alias> aliases) {}

  /** Whether resolving the bindings would block the partition's thread, even without blobs. */
  boolean areMany() {
    return byNode.size() > MAX_INLINE_NODES;
  }

  public LiteralMap resolve(EngineStore store) {
    Map<String, LiteralMap> outputs = new HashMap<>();
    byNode.forEach(
        (nodeId, produced) ->
            outputs.put(
                nodeId, Bindings.aliased(store.open(produced.outputs()), produced.aliases())));
    UpstreamOutputs upstream = nodeId -> Optional.ofNullable(outputs.get(nodeId));

    Map<String, Literal> offloaded = new HashMap<>();
    Function<String, Optional<Literal>> opened = uri -> Optional.ofNullable(offloaded.get(uri));
    Set<String> needed = Bindings.unopened(bindings, upstream, opened);
    while (!needed.isEmpty()) {
      needed.forEach(uri -> offloaded.put(uri, store.parse(Literal.parser(), uri)));
      needed = Bindings.unopened(bindings, upstream, opened);
    }
    return Bindings.resolve(bindings, upstream, opened);
  }
}
