package turboprop.gateway.pod.spec;

import flyteidl.core.Secret;
import io.fabric8.kubernetes.api.model.Container;
import io.fabric8.kubernetes.api.model.ContainerBuilder;
import io.fabric8.kubernetes.api.model.EnvVar;
import io.fabric8.kubernetes.api.model.PodSpec;
import io.fabric8.kubernetes.api.model.Quantity;
import io.fabric8.kubernetes.api.model.ResourceRequirements;
import io.fabric8.kubernetes.api.model.ResourceRequirementsBuilder;
import io.fabric8.kubernetes.api.model.SecurityContextBuilder;
import io.fabric8.kubernetes.api.model.VolumeBuilder;
import io.fabric8.kubernetes.api.model.VolumeMount;
import io.fabric8.kubernetes.api.model.VolumeMountBuilder;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.BiFunction;
import turboprop.runtime.config.Section;

/**
 * A cloud's secret manager. For each secret, an init container fetches the value into a volume in
 * memory. It does so as the pod's service account, so the cloud decides who may read what.
 *
 * @param puller checks a request, and gives its container's command, variables and mount
 */
public record SecretPullers(
    String cloud,
    String image,
    ResourceRequirements resources,
    BiFunction<PodSpec, Secret, Container> puller)
    implements SecretManager {

  private static final String AWS_VOLUME = "aws-secret-vol";
  private static final String GCP_VOLUME = "gcp-secret-vol";

  /** The request's names are only ever arguments. gcloud makes a file that only its user reads. */
  private static final String GCP_SCRIPT =
      """
      file=$1; shift
      mkdir -p "${file%/*}"
      gcloud secrets versions access "$@" --out-file="$file"
      chmod a+r "$file"
      """;

  static SecretPullers aws(Section section) {
    return new SecretPullers(
        "aws",
        section
            .nonEmptyString("sidecarImage")
            .orElse("docker.io/amazon/aws-secrets-manager-secret-sidecar:v0.1.4"),
        resources(section),
        SecretPullers::awsPuller);
  }

  static SecretPullers gcp(Section section) {
    return new SecretPullers(
        "gcp",
        section
            .nonEmptyString("sidecarImage")
            .orElse("gcr.io/google.com/cloudsdktool/cloud-sdk:alpine"),
        resources(section),
        SecretPullers::gcpPuller);
  }

  /** Such a container ends before the task starts, and does the same for every attempt. */
  public static boolean isPuller(Container container) {
    return String.valueOf(container.getName()).matches("(aws|gcp)-pull-secret-\\d+");
  }

  /** The pullers come first, since any other init container may need the secrets. */
  @Override
  public Map<String, String> provide(PodSpec spec, List<Secret> secrets) {
    List<Container> pullers = new ArrayList<>();
    for (Container partial :
        secrets.stream().map(it -> puller.apply(spec, it)).distinct().toList()) {
      pullers.add(
          new ContainerBuilder(partial)
              .withName(cloud + "-pull-secret-" + pullers.size())
              .withImage(image)
              .withResources(resources)
              .withTerminationMessagePolicy("FallbackToLogsOnError")
              .withSecurityContext(
                  new SecurityContextBuilder()
                      .withAllowPrivilegeEscalation(false)
                      .withNewCapabilities()
                      .withDrop("ALL")
                      .endCapabilities()
                      .build())
              .build());
    }
    String volume = pullers.get(0).getVolumeMounts().get(0).getName();
    spec.getVolumes()
        .add(
            new VolumeBuilder()
                .withName(volume)
                .withNewEmptyDir()
                .withMedium("Memory")
                .endEmptyDir()
                .build());
    VolumeMount readOnly =
        new VolumeMountBuilder(mount(volume, SecretPaths.FOLDER)).withReadOnly(true).build();
    PodDraft.containers(spec).forEach(container -> container.getVolumeMounts().add(readOnly));
    spec.getInitContainers().addAll(0, pullers);
    return Map.of();
  }

  /** The group is the ARN up to the secret's name, and the key is the rest. */
  private static Container awsPuller(PodSpec spec, Secret secret) {
    String file = SecretPaths.fileFor(spec, secret, "AWS Secrets Manager", "key", secret.getKey());
    String arn =
        secret.getGroup().replaceFirst(":+$", "") + ":" + secret.getKey().replaceFirst("^:+", "");
    return new ContainerBuilder()
        .withEnv(
            new EnvVar("SECRET_ARN", arn, null), new EnvVar("SECRET_FILENAME", "/" + file, null))
        .withVolumeMounts(mount(AWS_VOLUME, "/tmp"))
        .build();
  }

  /** The group is the secret's name, or its resource path. */
  private static Container gcpPuller(PodSpec spec, Secret secret) {
    String version = secret.getGroupVersion();
    String file =
        SecretPaths.fileFor(spec, secret, "Google Secret Manager", "group_version", version);
    List<String> which =
        secret.getGroup().contains("/")
            ? List.of(secret.getGroup() + "/versions/" + version)
            : List.of(version, "--secret=" + secret.getGroup());
    return new ContainerBuilder()
        .withCommand("sh", "-ec", GCP_SCRIPT, "sh", SecretPaths.FOLDER + "/" + file)
        .withArgs(which)
        // The pod's user may have no home folder.
        .withEnv(new EnvVar("CLOUDSDK_CONFIG", "/tmp/gcloud", null))
        .withVolumeMounts(mount(GCP_VOLUME, SecretPaths.FOLDER))
        .build();
  }

  private static VolumeMount mount(String volume, String path) {
    return new VolumeMountBuilder().withName(volume).withMountPath(path).build();
  }

  /** If only one side is set, the other's default must not contradict it. */
  private static ResourceRequirements resources(Section section) {
    Map<String, Quantity> requests = quantities(section, "resources.requests");
    Map<String, Quantity> limits = quantities(section, "resources.limits");
    if (requests.isEmpty() && limits.isEmpty()) {
      requests = Map.of("cpu", new Quantity("200m"), "memory", new Quantity("500Mi"));
      limits = requests;
    }
    return new ResourceRequirementsBuilder()
        .withRequests(new TreeMap<>(requests))
        .withLimits(new TreeMap<>(limits))
        .build();
  }

  private static Map<String, Quantity> quantities(Section section, String key) {
    Map<String, Quantity> quantities = new TreeMap<>();
    try {
      section
          .stringMap(key)
          .forEach((name, text) -> quantities.put(name, ResourceRules.quantity(text)));
    } catch (IllegalArgumentException e) {
      throw section.invalid(key, String.valueOf(e.getMessage()));
    }
    return quantities;
  }
}
