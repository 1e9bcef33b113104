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
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import turboprop.runtime.blob.provider.StoreProviders;
import turboprop.runtime.config.Section;

/**
 * Surrounds a container that knows only folders with two that fill and collect them.
 *
 * <p>The three run in turn, the first two as init containers. So a failed download keeps the task
 * from starting, and the upload needs no signal, has no deadline and fails the pod if it fails.
 */
record RawContainers(
    Optional<String> image,
    List<String> command,
    String cpu,
    String memory,
    String inputPath,
    String outputPath) {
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
    return new RawContainers(
        own.nonEmptyString("helper.image"),
        command.isEmpty() ? IN_THE_GATEWAY_IMAGE : command,
        own.value("helper.cpu", ResourceRules::checked).orElse("500m"),
        own.value("helper.memory", ResourceRules::checked).orElse("512Mi"),
        k8s.string("co-pilot.default-input-path", "/var/flyte/inputs"),
        k8s.string("co-pilot.default-output-path", "/var/flyte/outputs"));
  }

  /** Call it before applying the base template and defaults, so that the helpers get them. */
  void addHelpers(PodDraft draft) {
    DataLoadingConfig data = draft.data();
    String inputs = data.getInputPath().isEmpty() ? inputPath : data.getInputPath();
    String outputs = data.getOutputPath().isEmpty() ? outputPath : data.getOutputPath();
    List<VolumeMount> mounts = new ArrayList<>();
    for (String path : Stream.of(inputs, outputs).distinct().toList()) {
      String name = mounts.isEmpty() ? "turboprop-inputs" : "turboprop-outputs";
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
    draft.spec().getContainers().add(helper(PodMetadata.UPLOADER, upload, mounts, task));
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
        .withVolumeMounts(mounts)
        .withEnv(task.getEnv().stream().filter(RawContainers::isForTheStore).toList())
        .withEnvFrom(task.getEnvFrom())
        .withSecurityContext(task.getSecurityContext())
        .withResources(
            new ResourceRequirementsBuilder().withRequests(size).withLimits(size).build())
        .build();
  }
}
