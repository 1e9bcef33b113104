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
public record PlanStep(
    Node node,
    RunWork work,
    TaskTemplate callee,
    List<Integer> dependencies,
    List<PlanStep> inner) {

  /** For the workflow, or a run whose graph is lost. It has no retries, timeout or cache. */
  public static final PlanStep NONE =
      new PlanStep(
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

  /** The timeout of one attempt. A sleep has none, because flytekit gives every sleep one hour. */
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

  /** Whether runs with the same cache key must run one at a time. */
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
