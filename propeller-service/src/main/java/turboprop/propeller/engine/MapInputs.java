package turboprop.propeller.engine;

import flyteidl.core.Literal;
import flyteidl.core.LiteralMap;
import java.util.List;
import java.util.Map;
import java.util.SortedMap;
import java.util.TreeMap;
import turboprop.propeller.engine.Failures.Refusal;
import turboprop.propeller.engine.plan.MapSpec;
import turboprop.v1.Data;
import turboprop.workflow.types.Literals;

/**
 * A map's inputs, opened so that an element's own can be cut out.
 *
 * @param shared the inputs that go whole to every element
 * @param lists the inputs that hold one value for each element
 */
record MapInputs(LiteralMap shared, SortedMap<String, List<Literal>> lists, int size) {
  static MapInputs open(Data data, MapSpec spec, Store store) {
    List<String> bound = spec.boundInputs();
    LiteralMap.Builder shared = LiteralMap.newBuilder();
    SortedMap<String, List<Literal>> lists = new TreeMap<>();
    Map<String, Literal> inputs = new TreeMap<>(store.open(data).getLiteralsMap());
    inputs.forEach(
        (name, value) -> {
          Literal opened = bound.contains(name) ? Literals.none() : opened(value, store);
          if (opened.hasCollection()) {
            lists.put(name, opened.getCollection().getLiteralsList());
          } else {
            shared.putLiterals(name, value);
          }
        });
    boolean allBound = !inputs.isEmpty() && bound.containsAll(inputs.keySet());
    int size = allBound ? 1 : commonLength(lists);
    return new MapInputs(Offloading.ofShared(shared.build(), spec.element(), store), lists, size);
  }

  LiteralMap slice(int index) {
    LiteralMap.Builder own = shared.toBuilder();
    lists.forEach((name, values) -> own.putLiterals(name, values.get(index)));
    return own.build();
  }

  private static Literal opened(Literal value, Store store) {
    Literal bare = Literals.unwrap(value);
    return bare.hasOffloadedMetadata()
        ? Literals.unwrap(store.parse(Literal.parser(), bare.getOffloadedMetadata().getUri()))
        : bare;
  }

  private static int commonLength(SortedMap<String, List<Literal>> lists) {
    if (lists.values().stream().map(List::size).distinct().count() == 1) {
      return lists.values().iterator().next().size();
    }
    SortedMap<String, Integer> lengths = new TreeMap<>();
    lists.forEach((name, values) -> lengths.put(name, values.size()));
    String message =
        lists.isEmpty()
            ? "Cannot run the map: none of its inputs is a list"
            : "Cannot run the map: its lists differ in length: " + lengths;
    throw new Refusal(Failures.user("InvalidArrayLength", message));
  }
}
