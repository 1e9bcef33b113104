package turboprop.propeller.engine;

import flyteidl.core.Literal;
import flyteidl.core.LiteralMap;
import flyteidl.core.LiteralOffloadedMetadata;
import flyteidl.core.RuntimeMetadata;
import flyteidl.core.TaskTemplate;
import java.util.Set;
import turboprop.propeller.engine.plan.Step;
import turboprop.runtime.machine.Records;
import turboprop.v1.BlobRef;
import turboprop.workflow.cache.CacheKeys;

/**
 * Stores once the large values that every element of a map gets, where the elements' program can
 * fetch them itself. Otherwise each element would store and hash a copy of its own.
 */
final class Offloading {
  /** The tasks whose inputs only flytekit's own entry point reads. */
  private static final Set<String> PYTHON_TYPES = Set.of("python-task", "sidecar");

  /** A pattern for the versions of flytekit from 1.14 on. */
  private static final String READS_OFFLOADED = "1\\.(1[4-9]|[2-9]\\d)\\..*";

  private Offloading() {}

  /** The same values, with a reference in place of each large one if the element can follow it. */
  static LiteralMap ofShared(LiteralMap shared, Step element, Store store) {
    if (!readsOffloaded(element.callee())) {
      return shared;
    }
    LiteralMap.Builder lighter = shared.toBuilder();
    shared
        .getLiteralsMap()
        .forEach(
            (name, value) -> {
              if (!Records.fitsInline(value)) {
                lighter.putLiterals(name, offload(name, value, element, store));
              }
            });
    return lighter.build();
  }

  /** A cache key counts the hash alone, so it does not depend on where the value is stored. */
  private static Literal offload(String name, Literal value, Step element, Store store) {
    BlobRef blob = store.write(value);
    Literal.Builder reference =
        Literal.newBuilder()
            .setOffloadedMetadata(
                LiteralOffloadedMetadata.newBuilder()
                    .setUri(blob.getUri())
                    .setSizeBytes(blob.getSize()));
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
