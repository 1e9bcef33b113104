package turboprop.propeller.engine;

import java.time.Duration;
import turboprop.workflow.compiler.GraphLimits;

/**
 * What an operator can decide about the engine.
 *
 * @param systemRetries retries after faults of the platform, on top of the user's own
 * @param ignoreRetryCause whether those faults come out of the user's retries instead
 * @param launchWindow how many attempts of one fan-out may be launched and not yet started
 * @param slice how many steps one decision takes before it gives other executions a turn
 * @param maxNesting how deep sub-workflows and dynamic graphs may nest in one execution
 * @param maxNodes how many nodes all graphs of one execution may have together
 * @param maxMapOutputBytes how large the outputs of one map's elements may be together
 * @param compiler the limits on a single dynamic graph
 */
public record Rules(
    int systemRetries,
    boolean ignoreRetryCause,
    Duration echoDelay,
    int launchWindow,
    int slice,
    int maxNesting,
    int maxNodes,
    int maxMapElements,
    long maxMapOutputBytes,
    GraphLimits compiler) {

  public static final Rules DEFAULT =
      new Rules(
          3,
          false,
          Duration.ZERO,
          512,
          1024,
          100,
          1_000_000,
          2_000_000,
          512L << 20,
          GraphLimits.DEFAULT);
}
