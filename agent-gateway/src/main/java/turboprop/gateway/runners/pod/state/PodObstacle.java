package turboprop.gateway.runners.pod.state;

import static turboprop.gateway.runners.pod.state.ContainerStates.text;

import io.fabric8.kubernetes.api.model.ContainerStatus;
import io.fabric8.kubernetes.api.model.Event;
import io.fabric8.kubernetes.api.model.Pod;
import java.time.Instant;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Pattern;
import turboprop.gateway.core.task.TaskReports;
import turboprop.gateway.pod.spec.PodMetadata;
import turboprop.v1.AttemptReport;

/**
 * What keeps a container from running, and may never pass.
 *
 * @param container empty if the obstacle holds up the whole pod
 * @param reason the kubelet's word for it
 * @param lastSeen when the kubelet last met it, if only an event tells of it. No event says that it
 *     has passed
 */
record PodObstacle(
    Kind kind, String container, String reason, String message, Optional<Instant> lastSeen) {
  PodObstacle(Kind kind, ContainerStatus container, String reason, String message) {
    this(kind, container.getName(), reason, message, Optional.empty());
  }

  enum Kind {
    IMAGE_PULL,
    IMAGE_NAME,
    CREATION,
    CONFIGURATION,
    MISSING_SECRET,
    /** The kubelet could not get a Secret or a ConfigMap from the API server in time. */
    SLOW_KUBELET,
    /** A native sidecar exits before the task has started. */
    CRASHING_SIDECAR,
    /** The pod's own restart policy keeps a container going round. */
    CRASHING_TASK,
    OTHER
  }

  private static final Set<String> STARTING =
      Set.of("", "ContainerCreating", "PodInitializing", "ErrImagePull");
  private static final String CRASH_LOOP = "CrashLoopBackOff";
  private static final Pattern MISSING_SECRET =
      Pattern.compile(
          "secret \"[^\"]+\" not found|couldn't find key \\S+ in Secret|non-existent secret key");

  static Optional<PodObstacle> of(Pod pod, ContainerStatus container) {
    var state = container.getState();
    boolean isSidecar = ContainerStates.isNativeSidecar(pod, container.getName());
    String reason = state.getWaiting() == null ? "" : text(state.getWaiting().getReason());
    // Between restarts, some kubelets show a sidecar as terminated and others as waiting.
    if (isSidecar && (state.getTerminated() != null || reason.equals(CRASH_LOOP))) {
      String message = "Sidecar %s has exited, and waits for a restart.";
      return Optional.of(
          new PodObstacle(
              Kind.CRASHING_SIDECAR,
              container,
              CRASH_LOOP,
              message.formatted(container.getName())));
    }
    if (STARTING.contains(reason)) {
      return Optional.empty();
    }
    String message = describeWait(container);
    return Optional.of(new PodObstacle(kind(reason, message), container, reason, message));
  }

  /** A volume that the pod itself declares is waited for, since something else may provide it. */
  static Optional<PodObstacle> of(Pod pod, Event warning) {
    String message = text(warning.getMessage());
    return pod.getSpec().getVolumes().stream()
        .filter(volume -> volume.getName().startsWith(PodMetadata.SECRET_VOLUME))
        .filter(volume -> volume.getSecret() != null)
        .filter(volume -> message.contains('"' + volume.getName() + '"'))
        .filter(volume -> MISSING_SECRET.matcher(message).find())
        .findFirst()
        .map(
            volume ->
                new PodObstacle(
                    Kind.MISSING_SECRET,
                    "",
                    text(warning.getReason()),
                    "Waiting for the Secret %s. %s"
                        .formatted(volume.getSecret().getSecretName(), message),
                    ContainerStates.time(warning.getLastTimestamp())));
  }

  static String describeWait(ContainerStatus container) {
    var waiting = container.getState().getWaiting();
    return "Container %s is waiting (%s). %s"
        .formatted(container.getName(), text(waiting.getReason()), text(waiting.getMessage()))
        .strip();
  }

  AttemptReport failure(String code) {
    return switch (kind) {
      case IMAGE_PULL, CRASHING_SIDECAR, CRASHING_TASK ->
          TaskReports.retryableUserFailure(code, message);
      case IMAGE_NAME, CREATION, CONFIGURATION, MISSING_SECRET ->
          TaskReports.permanentUserFailure(code, message);
      case SLOW_KUBELET, OTHER -> TaskReports.retryableSystemFailure(code, message);
    };
  }

  private static Kind kind(String reason, String message) {
    return switch (reason) {
      case "ImagePullBackOff", "RegistryUnavailable" -> Kind.IMAGE_PULL;
      case "InvalidImageName" -> Kind.IMAGE_NAME;
      case "CreateContainerError" -> Kind.CREATION;
      case "CreateContainerConfigError" -> {
        if (message.contains("failed to sync")) {
          yield Kind.SLOW_KUBELET;
        }
        yield MISSING_SECRET.matcher(message).find() ? Kind.MISSING_SECRET : Kind.CONFIGURATION;
      }
      case CRASH_LOOP -> Kind.CRASHING_TASK;
      default -> Kind.OTHER;
    };
  }
}
