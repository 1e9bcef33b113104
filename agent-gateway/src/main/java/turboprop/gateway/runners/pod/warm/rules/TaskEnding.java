package turboprop.gateway.runners.pod.warm.rules;

import io.fabric8.kubernetes.api.model.ContainerStateTerminated;
import io.fabric8.kubernetes.api.model.Pod;
import java.time.Instant;
import java.util.Optional;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import turboprop.gateway.core.task.TaskReports;
import turboprop.gateway.pod.spec.PodMetadata;
import turboprop.gateway.runners.pod.state.ResourceState;

/**
 * How an attempt ended in a worker.
 *
 * @param text {@code exit CODE}, {@code signal NUMBER}, {@code oom}, {@code stopped} or {@code
 *     refused}
 */
public record TaskEnding(String text, Instant at) {
  private static final Pattern RESULT = Pattern.compile("result (\\S+) (\\d{1,15}) (.{1,20})");

  /** The result that a worker has left for this attempt in its container's termination message. */
  public static Optional<TaskEnding> leftIn(Pod pod, String id) {
    return termination(pod).map(ContainerStateTerminated::getMessage).stream()
        .flatMap(String::lines)
        .map(RESULT::matcher)
        .filter(line -> line.matches() && line.group(1).equals(id))
        .map(
            line ->
                new TaskEnding(line.group(3), Instant.ofEpochMilli(Long.parseLong(line.group(2)))))
        .findFirst();
  }

  /** Present once the worker has exited, and every task with it. */
  public static Optional<ContainerStateTerminated> termination(Pod pod) {
    return Stream.ofNullable(pod.getStatus())
        .flatMap(status -> status.getContainerStatuses().stream())
        .filter(container -> PodMetadata.primary(pod).equals(container.getName()))
        .flatMap(container -> Stream.ofNullable(container.getState()))
        .flatMap(state -> Stream.ofNullable(state.getTerminated()))
        .findFirst();
  }

  public boolean wasStopped() {
    return text.equals("stopped");
  }

  /** The same verdict as for a task that has its own pod and ends so. */
  public ResourceState state(String logTail) {
    String lastWords = logTail.isBlank() ? "" : " Its log ends:\n" + logTail;
    return switch (text) {
      case "exit 0" -> new ResourceState.Completed();
      case "oom" ->
          new ResourceState.Failed(
              TaskReports.retryableUserFailure(
                  "OOMKilled", "The task's warm pod ran out of memory." + lastWords));
      case "refused" -> interrupted("The warm pod had no room for the task");
      case "stopped", "signal 9" -> interrupted("The task was killed in its warm pod." + lastWords);
      default ->
          new ResourceState.Crashed(
              TaskReports.retryableUserFailure(
                  "Error",
                  "The task failed, with %s.%s"
                      .formatted(text.replace("exit", "exit code"), lastWords)));
    };
  }

  private static ResourceState interrupted(String message) {
    return new ResourceState.Failed(TaskReports.retryableSystemFailure("Interrupted", message));
  }
}
