package turboprop.gateway.runners.pod.log;

import io.fabric8.kubernetes.api.model.Pod;
import io.smallrye.mutiny.Uni;
import java.time.Instant;
import java.util.Optional;
import java.util.function.Function;

/** Reads the log of a pod's primary container, with a timestamp before each line. */
public interface KubeletLogs {
  /**
   * @param follow whether to go on until the container has ended
   */
  record Request(Pod pod, Optional<Instant> since, boolean follow) {}

  /** Kubernetes has refused the request, and would again. */
  final class Refused extends RuntimeException {
    private static final long serialVersionUID = 1;

    public Refused(String message) {
      super(message);
    }
  }

  /**
   * Completes at the answer's end. Cancelling it closes the connection.
   *
   * @param sink gets each piece on the logs' loop, and says when it is ready for the next
   */
  Uni<Void> read(Request request, Function<byte[], Uni<Void>> sink);
}
