package turboprop.propeller.engine.run;

import flyteidl.core.CatalogMetadata;
import flyteidl.core.Literal;
import flyteidl.core.LiteralMap;
import java.util.Optional;
import java.util.function.BiConsumer;
import java.util.function.Function;
import java.util.function.Supplier;
import turboprop.propeller.engine.plan.PlanStep;
import turboprop.state.v1.RunState;
import turboprop.v1.Data;
import turboprop.workflow.cache.CacheKey;
import turboprop.workflow.cache.CacheKeys;
import turboprop.workflow.types.Literals;

/** Works out a run's inputs and its cache key, once for all its attempts. */
public final class InputResolver {
  /** The input through which a failure handler learns what went wrong. */
  private static final String ERROR_INPUT = "err";

  private record Resolved(Data inputs, Optional<CatalogMetadata> key, Optional<String> former) {}

  private InputResolver() {}

  /** Takes the inputs from a job, as a map does for each element. */
  public static void compute(NodeRun run, Supplier<LiteralMap> inputs, EngineContext ctx) {
    PlanStep step = run.step;
    ctx.compute(run, store -> pack(inputs.get(), step, store), proceeding(run));
  }

  /** Takes the inputs from the node's bindings. */
  static void bind(NodeRun node, EngineContext ctx) {
    PlanStep step = node.step;
    BindingSources sources = node.enclosingGraph().sourcesOf(step.node().getInputsList());
    Optional<Literal> error = errorFor(node);
    Function<EngineStore, Resolved> job =
        store -> {
          LiteralMap.Builder inputs = sources.resolve(store).toBuilder();
          error.ifPresent(value -> inputs.putLiterals(ERROR_INPUT, value));
          return pack(inputs.build(), step, store);
        };
    if (sources.areMany()) {
      ctx.computeAside(node, job, proceeding(node));
    } else {
      ctx.compute(node, job, proceeding(node));
    }
  }

  private static Resolved pack(LiteralMap inputs, PlanStep step, EngineStore store) {
    return new Resolved(
        store.toData(inputs),
        step.cacheVersion().map(v -> CacheKeys.of(step.callee(), v, inputs).metadata()),
        step.cacheVersion()
            .flatMap(v -> CacheKeys.former(step.callee(), v, inputs))
            .map(CacheKey::digest));
  }

  private static BiConsumer<Resolved, EngineContext> proceeding(NodeRun run) {
    return (resolved, ctx) -> {
      run.state.setInputs(resolved.inputs());
      resolved.former().ifPresent(run.state::setFormerCacheKey);
      resolved
          .key()
          .ifPresentOrElse(
              key -> Caching.lookUp(run, key, ctx), () -> RunLifecycle.proceed(run, ctx));
    };
  }

  private static Optional<Literal> errorFor(NodeRun run) {
    if (!(run.parent().tracker instanceof GraphTracker nodes)
        || !nodes.isFailureHandler(run.state.getPosition())
        || !run.step.callee().getInterface().getInputs().containsVariables(ERROR_INPUT)) {
      return Optional.empty();
    }
    RunState failed = nodes.firstFailed().orElseThrow();
    return Optional.of(
        Literals.failure(failed.getFailure().getError().getMessage(), failed.getNodeId()));
  }
}
