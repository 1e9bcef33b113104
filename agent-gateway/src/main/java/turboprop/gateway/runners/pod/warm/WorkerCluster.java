package turboprop.gateway.runners.pod.warm;

import io.fabric8.kubernetes.api.model.Pod;
import io.smallrye.mutiny.Uni;
import turboprop.gateway.core.task.Attempt;

/** What warm pods need of the pod runner. Only its loop may call this, and is called back. */
public interface WorkerCluster {

  /** One warm pod, which is created, judged and given up by the same rules as a task's own. */
  interface WatchedPod {
    WorkerStatus status();

    /** Has Kubernetes stop the pod, and goes on watching it. */
    void delete();

    /** Stops watching, frees the pod's slot, and removes the pod with its finalizer. */
    void remove();

    /** Stops watching and frees the pod's slot, but leaves the pod. */
    void close();
  }

  /** The pod that the attempt would have to itself, with placeholders in its command line. */
  Uni<Pod> describe(Attempt attempt);

  /** The same pod with the placeholders filled, once the files that they name are written. */
  Uni<Pod> prepare(Attempt attempt);

  /**
   * Waits for a slot and for the quota, with the attempt's deadline. Neither this nor {@link
   * #adopt} calls back before it has returned.
   */
  WatchedPod create(Attempt attempt, Pod pod, Runnable onChange);

  WatchedPod adopt(Attempt attempt, String name, Runnable onChange);

  int waitingForSlots();

  int waitingForQuota(String namespace);
}
