package turboprop.gateway.runners.pod.kind;

import io.fabric8.kubernetes.api.model.DeletionPropagation;
import io.fabric8.kubernetes.api.model.Pod;
import java.time.Instant;
import java.util.Optional;
import turboprop.gateway.core.runner.TaskPlugin;
import turboprop.gateway.core.task.Attempt;
import turboprop.gateway.runners.pod.state.ContainerStates;
import turboprop.gateway.runners.pod.state.PodObservations;
import turboprop.gateway.runners.pod.state.PodStates;
import turboprop.gateway.runners.pod.state.ResourceState;

/** Runs a container task as one pod. */
public record PodKind(PodStates states) implements ResourceKind<Pod> {
  @Override
  public Class<Pod> type() {
    return Pod.class;
  }

  @Override
  public TaskPlugin plugin() {
    return TaskPlugin.CONTAINER;
  }

  @Override
  public Pod build(Attempt attempt, Pod pod) {
    return pod;
  }

  @Override
  public ResourceState state(Pod pod, PodObservations seen, Instant now) {
    return states.judge(pod, seen, now);
  }

  @Override
  public boolean hasStopped(Pod pod) {
    return ContainerStates.haveStopped(pod);
  }

  @Override
  public DeletionPropagation stopPolicy() {
    return DeletionPropagation.BACKGROUND;
  }

  @Override
  public Optional<Pod> pod(Pod pod) {
    return Optional.of(pod);
  }
}
