package turboprop.propeller.engine.run;

import java.time.Duration;
import java.util.Optional;
import turboprop.state.v1.RunWork;

/**
 * What a node gets if it does not say otherwise.
 *
 * @param taskRetries for a task that asks for none
 * @param attemptTimeout for each attempt of a node without a timeout
 * @param activeTimeout for all attempts of such a node together, with their waits
 * @param interruptibleFailures the failures after which a task is no longer interruptible. Zero or
 *     less counts back from the number of its attempts
 */
public record NodeDefaults(
    int taskRetries,
    Optional<Duration> attemptTimeout,
    Optional<Duration> activeTimeout,
    int interruptibleFailures,
    MapParallelism mapParallelism) {

  /** Only a task gets the default, or nested nodes would multiply it. */
  public int retries(NodeRun run) {
    int own = run.step.retries();
    return own == 0 && run.work() == RunWork.TASK ? taskRetries : own;
  }

  public Optional<Duration> timeout(NodeRun run) {
    return takesTimeouts(run) ? attemptTimeout : run.step.timeout();
  }

  Optional<Duration> activeTimeout(NodeRun run) {
    return takesTimeouts(run) ? activeTimeout : Optional.empty();
  }

  /** A map's timeout is that of its elements. */
  private static boolean takesTimeouts(NodeRun run) {
    return !run.isRoot()
        && !run.step.node().getGateNode().hasSleep()
        && run.step.timeout().isEmpty()
        && (run.step.work() != RunWork.MAP || run.step.inner().get(0).timeout().isEmpty());
  }
}
