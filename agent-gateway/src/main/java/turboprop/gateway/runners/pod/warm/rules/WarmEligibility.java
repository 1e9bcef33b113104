package turboprop.gateway.runners.pod.warm.rules;

import io.fabric8.kubernetes.api.model.Container;
import io.fabric8.kubernetes.api.model.DownwardAPIVolumeFile;
import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.api.model.PodSpec;
import io.fabric8.kubernetes.api.model.Volume;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import turboprop.gateway.core.task.Attempt;
import turboprop.gateway.core.task.TaskSignIn;
import turboprop.gateway.pod.spec.PodMetadata;
import turboprop.gateway.pod.spec.SecretPullers;
import turboprop.gateway.pod.spec.VaultSecrets;

/** Finds what a task could tell apart in a shared pod, and so needs a pod of its own for. */
public final class WarmEligibility {
  private static final Set<String> FLYTEKIT_COMMANDS =
      Set.of("pyflyte-fast-execute", "pyflyte-execute", "pyflyte-map-execute");

  private record Obstacle(boolean applies, String reason) {}

  private WarmEligibility() {}

  /**
   * Completes "The task has a pod of its own, because".
   *
   * @param pod the pod that the attempt would have to itself
   */
  public static Optional<String> obstacle(Attempt attempt, Pod pod) {
    PodSpec spec = pod.getSpec();
    Container task = spec.getContainers().get(0);
    Set<String> ownVariables = WarmTask.variables(attempt, pod).keySet();
    return Stream.of(
            new Obstacle(task.getName().equals(PodMetadata.UPLOADER), "it is a raw container"),
            new Obstacle(
                spec.getContainers().size() > 1
                    || !spec.getInitContainers().stream().allMatch(SecretPullers::isPuller),
                "its pod has more than one container"),
            new Obstacle(VaultSecrets.mayBeLeased(pod), "its secret from Vault may expire"),
            new Obstacle(
                WarmTask.arguments(pod).stream().limit(1).noneMatch(FLYTEKIT_COMMANDS::contains),
                "its command is not flytekit's"),
            new Obstacle(
                attempt.template().getMetadata().getIsEager(),
                "it is eager, and could hold a pod that its own tasks wait for"),
            new Obstacle(TaskSignIn.getsKey(attempt), "it signs in with its execution's key"),
            new Obstacle(
                task.getEnv().stream().anyMatch(it -> "_F_RUNTIME_PACKAGES".equals(it.getName())),
                "it installs packages as it starts"),
            new Obstacle(
                Boolean.TRUE.equals(spec.getHostNetwork()), "its pod uses the node's network"),
            new Obstacle(
                spec.getActiveDeadlineSeconds() != null || !"Never".equals(spec.getRestartPolicy()),
                "its pod has a deadline or a restart policy"),
            new Obstacle(
                Stream.of(
                        task.getLifecycle(),
                        task.getStartupProbe(),
                        task.getLivenessProbe(),
                        task.getReadinessProbe())
                    .anyMatch(Objects::nonNull),
                "its container has a probe or a lifecycle hook"),
            new Obstacle(
                spec.getVolumes().stream().anyMatch(volume -> volume.getEphemeral() != null),
                "its pod asks for a new persistent volume"),
            new Obstacle(
                task.getVolumeMounts().stream()
                        .anyMatch(mount -> WarmTask.mentions(mount.getSubPathExpr(), ownVariables))
                    || spec.getVolumes().stream().anyMatch(WarmEligibility::showsAttempt),
                "one of its mounts depends on the execution"))
        .filter(Obstacle::applies)
        .map(Obstacle::reason)
        .findFirst();
  }

  private static boolean showsAttempt(Volume volume) {
    Stream<DownwardAPIVolumeFile> projected =
        Stream.ofNullable(volume.getProjected())
            .flatMap(it -> it.getSources().stream())
            .flatMap(source -> Stream.ofNullable(source.getDownwardAPI()))
            .flatMap(it -> it.getItems().stream());
    return Stream.concat(
            projected,
            Stream.ofNullable(volume.getDownwardAPI()).flatMap(it -> it.getItems().stream()))
        .flatMap(file -> Stream.ofNullable(file.getFieldRef()))
        .anyMatch(
            field ->
                "metadata.labels".equals(field.getFieldPath())
                    || "metadata.annotations".equals(field.getFieldPath())
                    || WarmTask.attemptKey(field).isPresent());
  }
}
