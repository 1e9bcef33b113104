package turboprop.propeller.engine.plan;

import flyteidl.core.Node;
import flyteidl.core.NodeMetadata;
import flyteidl.core.TaskMetadata;
import flyteidl.core.TaskTemplate;
import flyteidl.core.VariableMap;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import turboprop.state.v1.RunWork;
import turboprop.workflow.Times;

/**
 * A node, and the rules for running it. The node's metadata overrides its task's.
 *
 * @param callee the task, sub-workflow or launch plan that it calls; empty for other kinds
 * @param dependencies the positions of the nodes that it waits for, in the graph around it
 * @param inner a branch's arms, or the one step that a map repeats
 */
public record Step(
    Node node, RunWork work, TaskTemplate callee, List<Integer> dependencies, List<Step> inner) {

  /** For a run that is no node of any graph at hand. It is neither retried, timed nor cached. */
  public static final Step NONE =
      new Step(
          Node.getDefaultInstance(),
          RunWork.WORKFLOW,
          TaskTemplate.getDefaultInstance(),
          List.of(),
          List.of());

  public VariableMap outputs() {
    return callee.getInterface().getOutputs();
  }

  /** flytekit sends 0 for "not set", so a node cannot switch off its task's retries. */
  public int retries() {
    int own = metadata().getRetries().getRetries();
    int retries = own != 0 ? own : defaults().getRetries().getRetries();
    return retries < 0 ? Integer.MAX_VALUE - 1 : retries;
  }

  /** Of one attempt. A sleep has none, because flytekit gives an hour to sleeps of any length. */
  public Optional<Duration> timeout() {
    if (node.getGateNode().hasSleep()) {
      return Optional.empty();
    }
    return positive(metadata().getTimeout()).or(() -> positive(defaults().getTimeout()));
  }

  public Optional<Boolean> interruptible() {
    if (metadata().hasInterruptible()) {
      return Optional.of(metadata().getInterruptible());
    }
    return defaults().hasInterruptible()
        ? Optional.of(defaults().getInterruptible())
        : Optional.empty();
  }

  /** Present if the step's outputs are cached. */
  public Optional<String> cacheVersion() {
    boolean cached =
        metadata().hasCacheable() ? metadata().getCacheable() : defaults().getDiscoverable();
    if (!cached || !callee.hasId()) {
      return Optional.empty();
    }
    String own = metadata().getCacheVersion().strip();
    String version = own.isEmpty() ? defaults().getDiscoveryVersion().strip() : own;
    return version.isEmpty() ? Optional.empty() : Optional.of(version);
  }

  /** Whether runs with the same cache key take turns. */
  public boolean serializes() {
    boolean wanted =
        metadata().hasCacheSerializable()
            ? metadata().getCacheSerializable()
            : defaults().getCacheSerializable();
    return wanted && cacheVersion().isPresent();
  }

  private NodeMetadata metadata() {
    return node.getMetadata();
  }

  private TaskMetadata defaults() {
    return callee.getMetadata();
  }

  private static Optional<Duration> positive(com.google.protobuf.Duration duration) {
    return Optional.of(Times.duration(duration)).filter(d -> d.compareTo(Duration.ZERO) > 0);
  }
}
