package turboprop.gateway.pod.spec;

import flyteidl.core.DataLoadingConfig;
import io.fabric8.kubernetes.api.model.Container;
import io.fabric8.kubernetes.api.model.ContainerBuilder;
import io.fabric8.kubernetes.api.model.EnvVar;
import io.fabric8.kubernetes.api.model.PodSpec;
import io.fabric8.kubernetes.api.model.Quantity;
import io.fabric8.kubernetes.api.model.ResourceRequirementsBuilder;
import io.fabric8.kubernetes.api.model.VolumeBuilder;
import io.fabric8.kubernetes.api.model.VolumeMount;
import io.fabric8.kubernetes.api.model.VolumeMountBuilder;
import java.math.BigDecimal;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import turboprop.gateway.pod.raw.Helper;
import turboprop.runtime.blob.provider.StoreProviders;
import turboprop.runtime.config.Section;

/**
 * Surrounds a container that knows only folders with two that fill and collect them.
 *
 * <p>The three run in turn, the first two as init containers. So a failed download keeps the task
 * from starting, and the upload needs no signal and fails the pod if it fails.
 *
 * @param coPilotName what Flyte's names for the two containers begin with
 * @param timeout for the upload, and for the task to stop
 */
record RawContainers(
    Optional<String> image,
    List<String> command,
    String cpu,
    String memory,
    String inputPath,
    String outputPath,
    String inputVolume,
    String outputVolume,
    String coPilotName,
    Optional<Duration> timeout) {
  /**
   * Flyte's co-pilot needs less memory than a JVM, so its setting may be too low for the helper.
   */
  private static final String LEAST_MEMORY = "256Mi";

  private static final List<String> IN_THE_GATEWAY_IMAGE =
      List.of(
          "java",
          "-XX:+UseSerialGC",
          "-XX:TieredStopAtLevel=1",
          "-cp",
          "/app/app/*:/app/lib/main/*:/app/lib/boot/*",
          "turboprop.gateway.pod.raw.Helper");

  static RawContainers read(Section k8s, Section own) {
    List<String> command = own.strings("helper.command");
    Section coPilot = k8s.section("co-pilot");
    String cpu = coPilot.value("cpu", ResourceRules::checked).orElse("500m");
    String memory =
        coPilot
            .value("memory", ResourceRules::checked)
            .map(size -> bytes(size).compareTo(bytes(LEAST_MEMORY)) < 0 ? LEAST_MEMORY : size)
            .orElse("512Mi");
    return new RawContainers(
        own.nonEmptyString("helper.image"),
        command.isEmpty() ? IN_THE_GATEWAY_IMAGE : command,
        own.value("helper.cpu", ResourceRules::checked).orElse(cpu),
        own.value("helper.memory", ResourceRules::checked).orElse(memory),
        coPilot.string("default-input-path", "/var/flyte/inputs"),
        coPilot.string("default-output-path", "/var/flyte/outputs"),
        coPilot.nonEmptyString("input-vol-name").orElse("flyte-inputs"),
        coPilot.nonEmptyString("output-vol-name").orElse("flyte-outputs"),
        coPilot.string("name", "flyte-copilot-"),
        coPilot.duration("timeout").filter(limit -> limit.toSeconds() > 0));
  }

  private static BigDecimal bytes(String size) {
    return ResourceRules.amount(new Quantity(size));
  }

  /** A copy of a base template, in which what it says of Flyte's co-pilot applies to the helper. */
  PodSpec withOwnNames(PodSpec template) {
    PodSpec copy = PodJson.copy(template, PodSpec.class);
    for (Container pattern : PodDraft.containers(template)) {
      var renamed = new ContainerBuilder(pattern);
      if ((coPilotName + "downloader").equals(pattern.getName())) {
        copy.getInitContainers().add(renamed.withName(PodMetadata.DOWNLOADER).build());
      } else if ((coPilotName + "uploader").equals(pattern.getName())) {
        renamed.withName(PodMetadata.UPLOADER).withRestartPolicy(null);
        copy.getContainers().add(renamed.build());
      }
    }
    return copy;
  }

  /** Call it before applying the base template and defaults, so that the helpers get them. */
  void addHelpers(PodDraft draft) {
    DataLoadingConfig data = draft.data();
    String inputs = data.getInputPath().isEmpty() ? inputPath : data.getInputPath();
    String outputs = data.getOutputPath().isEmpty() ? outputPath : data.getOutputPath();
    List<VolumeMount> mounts = new ArrayList<>();
    for (String path : Stream.of(inputs, outputs).distinct().toList()) {
      String name = mounts.isEmpty() ? inputVolume : outputVolume;
      draft
          .spec()
          .getVolumes()
          .add(new VolumeBuilder().withName(name).withNewEmptyDir().endEmptyDir().build());
      mounts.add(new VolumeMountBuilder().withName(name).withMountPath(path).build());
    }
    draft.primary().getVolumeMounts().addAll(mounts);
    List<String> download =
        List.of("download", inputs, "{{.outputPrefix}}", "{{.input}}", data.getFormat().name());
    List<String> upload =
        List.of(
            "upload",
            outputs,
            "{{.outputPrefix}}",
            "{{.taskTemplatePath}}",
            "{{.rawOutputDataPrefix}}");
    Container task = draft.primary();
    draft.spec().getInitContainers().add(0, helper(PodMetadata.DOWNLOADER, download, mounts, task));
    Container uploader = helper(PodMetadata.UPLOADER, upload, mounts, task);
    draft.spec().getContainers().add(uploader);
    timeout.ifPresent(
        limit -> {
          String seconds = String.valueOf(limit.toSeconds());
          PodVariables.set(uploader, new EnvVar(Helper.TIMEOUT_VARIABLE, seconds, null));
          if (draft.spec().getTerminationGracePeriodSeconds() == null) {
            draft.spec().setTerminationGracePeriodSeconds(limit.toSeconds());
          }
        });
  }

  /** The task's other containers become native sidecars, so that they run beside it. */
  static void runInSequence(PodDraft draft) {
    PodSpec spec = draft.spec();
    Container primary = draft.primary();
    List<Container> others = new ArrayList<>(spec.getContainers());
    others.remove(primary);
    Container uploader = others.remove(others.size() - 1);
    others.forEach(sidecar -> sidecar.setRestartPolicy("Always"));
    // An init container may have none of these.
    primary.setLifecycle(null);
    primary.setLivenessProbe(null);
    primary.setReadinessProbe(null);
    primary.setStartupProbe(null);
    spec.getInitContainers().remove(primary);
    spec.getInitContainers().addAll(others);
    spec.getInitContainers().add(primary);
    spec.setContainers(new ArrayList<>(List.of(uploader)));
  }

  private static boolean isForTheStore(EnvVar variable) {
    return StoreProviders.needsVariable(String.valueOf(variable.getName()));
  }

  /** Such as the one with the key that {@code GOOGLE_APPLICATION_CREDENTIALS} names. */
  private static boolean holdsCredentials(VolumeMount mount, Container task) {
    String folder = String.valueOf(mount.getMountPath()).replaceFirst("/*$", "/");
    return task.getEnv().stream()
        .filter(RawContainers::isForTheStore)
        .anyMatch(variable -> (variable.getValue() + "/").startsWith(folder));
  }

  /** It needs the task's credentials for the store, and the task's user for the files. */
  private Container helper(
      String name, List<String> arguments, List<VolumeMount> mounts, Container task) {
    Map<String, Quantity> size = Map.of("cpu", new Quantity(cpu), "memory", new Quantity(memory));
    return new ContainerBuilder()
        .withName(name)
        .withImage(
            image.orElseThrow(
                () ->
                    new IllegalArgumentException(
                        "it is a raw container, and the gateway's turboprop.pods.helper.image is not set")))
        .withCommand(command)
        .withArgs(arguments)
        .withVolumeMounts(
            task.getVolumeMounts().stream()
                .filter(mount -> mounts.contains(mount) || holdsCredentials(mount, task))
                .toList())
        .withEnv(task.getEnv().stream().filter(RawContainers::isForTheStore).toList())
        .withEnvFrom(task.getEnvFrom())
        .withSecurityContext(task.getSecurityContext())
        .withResources(
            new ResourceRequirementsBuilder().withRequests(size).withLimits(size).build())
        .build();
  }
}
