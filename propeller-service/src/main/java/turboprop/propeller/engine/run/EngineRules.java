package turboprop.propeller.engine.run;

import java.time.Duration;
import turboprop.workflow.compiler.GraphLimits;

/**
 * The engine's limits and retry policy.
 *
 * @param systemRetries retries after system errors, on top of the user's own
 * @param ignoreRetryCause whether system errors come out of the user's retries instead
 * @param launchWindow how many attempts of one fan-out may be launched and not yet started
 * @param slice how many steps one decision takes before other executions get the thread
 * @param maxNesting how deep sub-workflows and dynamic graphs may nest in one execution
 * @param maxNodes how many nodes all graphs of one execution may have together
 * @param maxMapOutputBytes how large the outputs of one map's elements may be together
 * @param compiler the limits on a single dynamic graph
 */
public record EngineRules(
    int systemRetries,
    boolean ignoreRetryCause,
    Duration echoDelay,
    int launchWindow,
    int slice,
    int maxNesting,
    int maxNodes,
    int maxMapElements,
    long maxMapOutputBytes,
    GraphLimits compiler,
    long maxTaskOutputBytes,
    NodeDefaults nodes) {}
