package turboprop.propeller.shell;

import turboprop.propeller.engine.run.EngineRules;
import turboprop.runtime.config.Configuration;
import turboprop.runtime.config.Section;
import turboprop.workflow.compiler.GraphLimits;

/**
 * The section {@code turboprop.engine}.
 *
 * @param jobThreads how many jobs run at once
 * @param cacheBytes the stored size of the workflows kept in memory, and likewise of the values
 */
public record EngineSettings(EngineRules rules, int jobThreads, long cacheBytes) {
  /** Protobuf cannot hold 2 GiB, and gathering outputs takes several times their size. */
  private static final long LARGEST_MAP_OUTPUT = 1L << 30;

  public static EngineSettings read(Configuration configuration) {
    Section engine = configuration.section("turboprop.engine");
    EngineRules defaults = EngineRules.DEFAULT;
    GraphLimits compiler = defaults.compiler();
    EngineRules rules =
        new EngineRules(
            engine.integer("systemRetries", defaults.systemRetries(), 0, 1000),
            engine.bool("ignoreRetryCause", defaults.ignoreRetryCause()),
            engine.duration("echoDelay", defaults.echoDelay()),
            engine.integer("launchWindow", defaults.launchWindow(), 1, 100_000),
            defaults.slice(),
            engine.integer("maxNesting", defaults.maxNesting(), 1, 1000),
            engine.integer("maxNodes", defaults.maxNodes(), 1, Integer.MAX_VALUE),
            engine.integer("maxMapElements", defaults.maxMapElements(), 1, 100_000_000),
            engine.bytes("maxMapOutputSize", defaults.maxMapOutputBytes()),
            new GraphLimits(
                compiler.workflowNodes(),
                engine.integer("maxDynamicNodes", compiler.dynamicNodes(), 1, Integer.MAX_VALUE),
                compiler.nesting()));
    if (rules.maxMapOutputBytes() > LARGEST_MAP_OUTPUT) {
      throw engine.invalid("maxMapOutputSize", "must be at most 1Gi");
    }
    return new EngineSettings(
        rules, engine.integer("errandThreads", 4, 1, 256), engine.bytes("cacheSize", 16L << 20));
  }
}
