package turboprop.propeller.engine;

import flyteidl.core.CatalogMetadata;
import flyteidl.core.Literal;
import flyteidl.core.LiteralMap;
import java.util.Optional;
import java.util.function.BiConsumer;
import java.util.function.Function;
import turboprop.propeller.engine.plan.Step;
import turboprop.state.v1.RunRecord;
import turboprop.v1.Data;
import turboprop.workflow.cache.CacheKey;
import turboprop.workflow.cache.CacheKeys;
import turboprop.workflow.types.Literals;

/** Works out a run's inputs and its cache key, once for all its attempts. */
final class Inputs {
  /** The input through which a failure handler learns what went wrong. */
  private static final String ERROR_INPUT = "err";

  private record Resolved(
      Data inputs, Optional<CatalogMetadata> cacheKey, Optional<String> formerKey) {}

  private Inputs() {}

  static void resolve(Run run, Turn turn) {
    if (run.isRoot()) {
      WorkflowHandler.loadRoot(run, turn);
    } else if (run.isElement()) {
      MapHandler.inputsOf(run.parent(), turn).ifPresent(lists -> slice(run, lists, turn));
    } else {
      bind(run, turn);
    }
  }

  private static void slice(Run element, MapInputs lists, Turn turn) {
    Step step = element.step;
    int index = element.record.getElement();
    turn.compute(element, store -> pack(lists.slice(index), step, store), proceeding(element));
  }

  private static void bind(Run node, Turn turn) {
    Step step = node.step;
    Sources sources = node.scope().sourcesOf(step.node().getInputsList());
    Optional<Literal> error = errorFor(node);
    Function<Store, Resolved> job =
        store -> pack(withError(sources.resolve(store), error), step, store);
    if (sources.areMany()) {
      turn.computeAside(node, job, proceeding(node));
    } else {
      turn.compute(node, job, proceeding(node));
    }
  }

  private static Resolved pack(LiteralMap inputs, Step step, Store store) {
    return new Resolved(
        store.carry(inputs),
        step.cacheVersion().map(v -> CacheKeys.of(step.callee(), v, inputs).metadata()),
        step.cacheVersion()
            .flatMap(v -> CacheKeys.former(step.callee(), v, inputs))
            .map(CacheKey::digest));
  }

  private static BiConsumer<Resolved, Turn> proceeding(Run run) {
    return (resolved, turn) -> {
      run.record.setInputs(resolved.inputs());
      resolved.formerKey().ifPresent(run.record::setFormerCacheKey);
      resolved
          .cacheKey()
          .ifPresentOrElse(
              key -> Caching.lookUp(run, key, turn), () -> Lifecycle.proceed(run, turn));
    };
  }

  private static Optional<Literal> errorFor(Run run) {
    if (!(run.parent().ledger instanceof Scope scope)
        || !scope.isFailureHandler(run.record.getPosition())
        || !run.step.callee().getInterface().getInputs().containsVariables(ERROR_INPUT)) {
      return Optional.empty();
    }
    RunRecord failed = scope.firstFailed().orElseThrow();
    return Optional.of(
        Literals.failure(failed.getFailure().getError().getMessage(), failed.getNodeId()));
  }

  private static LiteralMap withError(LiteralMap inputs, Optional<Literal> error) {
    return error
        .map(err -> inputs.toBuilder().putLiterals(ERROR_INPUT, err).build())
        .orElse(inputs);
  }
}
