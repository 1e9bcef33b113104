package turboprop.propeller.engine.handler;

import flyteidl.core.Literal;
import flyteidl.core.LiteralMap;
import flyteidl.core.RuntimeMetadata;
import flyteidl.core.TaskTemplate;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;
import turboprop.propeller.engine.plan.MapSpec;
import turboprop.propeller.engine.plan.PlanStep;
import turboprop.propeller.engine.run.EngineStore;
import turboprop.propeller.engine.run.RunFailures;
import turboprop.runtime.machine.Records;
import turboprop.v1.BlobRef;
import turboprop.v1.Data;
import turboprop.workflow.cache.CacheKeys;
import turboprop.workflow.types.Literals;

/**
 * A map's inputs, in memory so that each element's inputs can be sliced from them. Every element
 * gets the {@code shared} ones whole, and one value from each of the {@code lists}.
 */
record MapInputs(
    MapSpec spec, LiteralMap shared, SortedMap<String, List<Literal>> lists, int size) {
  /** The tasks whose inputs only flytekit's own entry point reads. */
  private static final Set<String> PYTHON_TYPES = Set.of("python-task", "sidecar");

  /** A pattern for the versions of flytekit from 1.14 on. */
  private static final String READS_OFFLOADED = "1\\.(1[4-9]|[2-9]\\d)\\..*";

  static MapInputs open(Data data, MapSpec spec, String metadataPrefix, EngineStore store) {
    List<String> bound = spec.boundInputs();
    Map<String, Literal> shared = new TreeMap<>();
    SortedMap<String, List<Literal>> lists = new TreeMap<>();
    Map<String, Literal> inputs = new TreeMap<>(store.open(data).getLiteralsMap());
    inputs.forEach(
        (name, value) -> {
          Literal opened = bound.contains(name) ? Literals.none() : opened(value, store);
          if (opened.hasCollection()) {
            lists.put(name, opened.getCollection().getLiteralsList());
          } else {
            shared.put(name, value);
          }
        });
    boolean allBound = !inputs.isEmpty() && bound.containsAll(inputs.keySet());
    int size = allBound ? 1 : commonLength(lists);
    shared.replaceAll(
        (name, value) -> offloadIfLarge(name, value, spec.element(), metadataPrefix, store));
    return new MapInputs(spec, Literals.map(shared).getMap(), lists, size);
  }

  LiteralMap slice(int index) {
    LiteralMap.Builder own = shared.toBuilder();
    lists.forEach((name, values) -> own.putLiterals(name, values.get(index)));
    return own.build();
  }

  private static Literal opened(Literal value, EngineStore store) {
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
    throw RunFailures.userError("InvalidArrayLength", message);
  }

  /**
   * Stores a large shared value once and passes a reference, if the element's program can follow
   * one. Otherwise each element would store and hash a copy of its own. The reference carries the
   * value's hash, so cache keys do not depend on where the value is stored.
   */
  private static Literal offloadIfLarge(
      String name, Literal value, PlanStep element, String metadataPrefix, EngineStore store) {
    if (!readsOffloaded(element.callee()) || Records.fitsInline(value)) {
      return value;
    }
    BlobRef blob = store.writeForTasks(metadataPrefix, value);
    Literal.Builder reference = Literal.newBuilder();
    reference.getOffloadedMetadataBuilder().setUri(blob.getUri()).setSizeBytes(blob.getSize());
    LiteralMap alone = LiteralMap.newBuilder().putLiterals(name, value).build();
    element
        .cacheVersion()
        .ifPresent(version -> CacheKeys.hashInto(reference, element.callee(), version, alone));
    return reference.build();
  }

  private static boolean readsOffloaded(TaskTemplate task) {
    RuntimeMetadata runtime = task.getMetadata().getRuntime();
    return PYTHON_TYPES.contains(task.getType())
        && runtime.getType() == RuntimeMetadata.RuntimeType.FLYTE_SDK
        && runtime.getFlavor().equals("python")
        && runtime.getVersion().matches(READS_OFFLOADED);
  }
}
