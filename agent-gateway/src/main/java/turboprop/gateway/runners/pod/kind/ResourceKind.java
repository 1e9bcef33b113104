package turboprop.gateway.runners.pod.kind;

import io.fabric8.kubernetes.api.model.DeletionPropagation;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.api.model.Pod;
import java.time.Instant;
import java.util.Optional;
import turboprop.gateway.core.runner.TaskPlugin;
import turboprop.gateway.core.task.Attempt;
import turboprop.gateway.runners.pod.state.PodObservations;
import turboprop.gateway.runners.pod.state.ResourceState;

/**
 * One kind of Kubernetes resource that runs attempts. The runner does the rest for every kind:
 * slots, quotas, creating, watching, adopting after a restart, and removing.
 */
public interface ResourceKind<T extends HasMetadata> {
  Class<T> type();

  /** The plugin, and with it the task types, that this kind runs. */
  TaskPlugin plugin();

  /**
   * Builds the resource from the task's finished pod, whose metadata the runner then gives it.
   * Throws {@link AttemptFailure} for a task that this kind cannot run.
   */
  T build(Attempt attempt, Pod pod);

  /**
   * @param seen what was seen of the resource's {@link #pod} so far
   */
  ResourceState state(T resource, PodObservations seen, Instant now);

  /** Whether nothing of the resource runs, and nothing more will. */
  boolean hasStopped(T resource);

  /** How the deletion that stops the resource treats the objects that it owns. */
  DeletionPropagation stopPolicy();

  /** The pod that gives the attempt its log, its log links and its end time, if there is one. */
  Optional<Pod> pod(T resource);
}
