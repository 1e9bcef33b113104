package turboprop.gateway.runners.pod.state;

import java.time.Instant;
import java.util.Optional;
import turboprop.v1.AttemptReport;

/** What the state of a pod, or of another resource, means for its attempt. */
public sealed interface ResourceState {
  /**
   * The task has not ended.
   *
   * @param reviewAt when the same state would come to mean something else
   */
  record Unfinished(AttemptReport progress, Optional<Instant> reviewAt) implements ResourceState {}

  /**
   * The task has exited, and the kubelet may yet say that it caused that.
   *
   * @param likely what the state means if it stays as it is {@code until} then
   */
  record Settling(ResourceState likely, Instant until) implements ResourceState {}

  /** The task exited with 0, so its files say how it went. */
  record Completed() implements ResourceState {}

  /** A container exited with an error. The task's error file, if any, takes precedence. */
  record Crashed(AttemptReport failure) implements ResourceState {}

  /** The task was ended from outside, or cannot start. */
  record Failed(AttemptReport failure) implements ResourceState {}
}
