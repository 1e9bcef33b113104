package turboprop.propeller.engine;

import flyteidl.core.CatalogMetadata;
import flyteidl.core.Literal;
import flyteidl.core.LiteralMap;
import java.util.Optional;
import java.util.function.Function;
import turboprop.propeller.engine.plan.Step;
import turboprop.state.v1.RunRecord;
import turboprop.v1.Data;
import turboprop.workflow.cache.CacheKeys;
import turboprop.workflow.types.Literals;

/** Works out a run's inputs and its cache key, once for all its attempts. */
final class Inputs {
  /** The input through which a failure handler learns what went wrong. */
  private static final String ERROR_INPUT = "err";

  private record Resolved(Data inputs, Optional<CatalogMetadata> cacheKey) {}

  private Inputs() {}

  static void resolve(Run run, Turn turn) {
    if (run.isRoot()) {
      WorkflowHandler.loadRoot(run, turn);
    } else if (run.isElement()) {
      int index = run.record.getElement();
      MapHandler.inputsOf(run.parent(), turn)
          .ifPresent(lists -> resolve(run, store -> lists.slice(index), turn));
    } else {
      Sources sources = run.scope().sourcesOf(run.step.node().getInputsList());
      Optional<Literal> error = errorFor(run);
      resolve(run, store -> withError(sources.resolve(store), error), turn);
    }
  }

  private static void resolve(Run run, Function<Store, LiteralMap> values, Turn turn) {
    Step step = run.step;
    turn.compute(
        run,
        store -> {
          LiteralMap inputs = values.apply(store);
          return new Resolved(
              store.carry(inputs),
              step.cacheVersion().map(v -> CacheKeys.of(step.callee(), v, inputs).metadata()));
        },
        (resolved, next) -> {
          run.record.setInputs(resolved.inputs());
          resolved
              .cacheKey()
              .ifPresentOrElse(
                  key -> Caching.lookUp(run, key, next), () -> Lifecycle.proceed(run, next));
        });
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
