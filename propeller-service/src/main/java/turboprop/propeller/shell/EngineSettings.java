package turboprop.propeller.shell;

import java.time.Duration;
import java.util.List;
import java.util.Locale;
import turboprop.propeller.engine.run.EngineRules;
import turboprop.propeller.engine.run.MapParallelism;
import turboprop.propeller.engine.run.NodeDefaults;
import turboprop.runtime.config.Configuration;
import turboprop.runtime.config.Section;
import turboprop.runtime.config.ValueParsers;
import turboprop.workflow.compiler.GraphLimits;

/**
 * The section {@code turboprop.engine}, and Flyte's keys for the engine. {@code cacheBytes} limits
 * the stored size of the workflows kept in memory, and separately that of the values.
 */
public record EngineSettings(EngineRules rules, int jobThreads, long cacheBytes) {
  /** Protobuf cannot hold 2 GiB, and gathering outputs takes several times their size. */
  private static final long LARGEST_MAP_OUTPUT = 1L << 30;

  private static final int STEPS_PER_SLICE = 1024;

  public static EngineSettings read(Configuration configuration) {
    Section engine = configuration.section("turboprop.engine");
    Section nodes = configuration.section("propeller.node-config");
    GraphLimits compiler = GraphLimits.DEFAULT;
    int outputMebibytes =
        configuration.section("storage.limits").integer("maxDownloadMBs", 0, 0, Integer.MAX_VALUE);
    EngineRules rules =
        new EngineRules(
            engine.integer(
                "systemRetries",
                nodes.integer("max-node-retries-system-failures", 3, 0, Integer.MAX_VALUE - 1),
                0,
                1000),
            engine.bool("ignoreRetryCause", nodes.bool("ignore-retry-cause", false)),
            engine.duration(
                "echoDelay",
                configuration.section("plugins.echo").duration("sleep-duration", Duration.ZERO)),
            engine.integer("launchWindow", 512, 1, 100_000),
            STEPS_PER_SLICE,
            engine.integer("maxNesting", 100, 1, 1000),
            engine.integer("maxNodes", 1_000_000, 1, Integer.MAX_VALUE),
            engine.integer("maxMapElements", 2_000_000, 1, 100_000_000),
            engine.bytes("maxMapOutputSize", 512L << 20),
            new GraphLimits(
                compiler.workflowNodes(),
                engine.integer("maxDynamicNodes", compiler.dynamicNodes(), 1, Integer.MAX_VALUE),
                compiler.nesting()),
            outputMebibytes == 0 ? Long.MAX_VALUE : (long) outputMebibytes << 20,
            nodeDefaults(nodes, configuration.section("propeller.array-node-config")));
    if (rules.maxMapOutputBytes() > LARGEST_MAP_OUTPUT) {
      throw engine.invalid("maxMapOutputSize", "must be at most 1Gi");
    }
    return new EngineSettings(
        rules, engine.integer("errandThreads", 4, 1, 256), engine.bytes("cacheSize", 16L << 20));
  }

  private static NodeDefaults nodeDefaults(Section nodes, Section maps) {
    Section deadlines = nodes.section("default-deadlines");
    return new NodeDefaults(
        Math.max(0, nodes.integer("default-max-attempts", 1, 0, Integer.MAX_VALUE) - 1),
        deadlines.duration("node-execution-deadline").filter(limit -> !limit.isZero()),
        deadlines.duration("node-active-deadline").filter(limit -> !limit.isZero()),
        nodes.integer("interruptible-failure-threshold", -1),
        maps.value(
                "default-parallelism-behavior",
                ValueParsers.oneOf(List.of("unlimited", "workflow", "hybrid"), ""))
            .map(word -> MapParallelism.valueOf(word.toUpperCase(Locale.ROOT)))
            .orElse(MapParallelism.UNLIMITED));
  }
}
