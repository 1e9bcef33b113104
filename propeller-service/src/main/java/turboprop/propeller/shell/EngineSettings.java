package turboprop.propeller.shell;

import java.time.Duration;
import turboprop.propeller.engine.run.EngineRules;
import turboprop.runtime.config.Configuration;
import turboprop.runtime.config.Section;
import turboprop.workflow.compiler.GraphLimits;

/**
 * The section {@code turboprop.engine}. {@code cacheBytes} limits the stored size of the workflows
 * kept in memory, and separately that of the values.
 */
public record EngineSettings(EngineRules rules, int jobThreads, long cacheBytes) {
  /** Protobuf cannot hold 2 GiB, and gathering outputs takes several times their size. */
  private static final long LARGEST_MAP_OUTPUT = 1L << 30;

  private static final int STEPS_PER_SLICE = 1024;

  public static EngineSettings read(Configuration configuration) {
    Section engine = configuration.section("turboprop.engine");
    GraphLimits compiler = GraphLimits.DEFAULT;
    EngineRules rules =
        new EngineRules(
            engine.integer("systemRetries", 3, 0, 1000),
            engine.bool("ignoreRetryCause", false),
            engine.duration("echoDelay", Duration.ZERO),
            engine.integer("launchWindow", 512, 1, 100_000),
            STEPS_PER_SLICE,
            engine.integer("maxNesting", 100, 1, 1000),
            engine.integer("maxNodes", 1_000_000, 1, Integer.MAX_VALUE),
            engine.integer("maxMapElements", 2_000_000, 1, 100_000_000),
            engine.bytes("maxMapOutputSize", 512L << 20),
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
