package turboprop.gateway.pod.spec;

import static java.util.Objects.requireNonNullElse;

import io.fabric8.kubernetes.api.model.Container;
import io.fabric8.kubernetes.api.model.PodDNSConfig;
import io.fabric8.kubernetes.api.model.PodSecurityContext;
import io.fabric8.kubernetes.api.model.PodSpec;
import io.fabric8.kubernetes.api.model.SecurityContext;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import turboprop.runtime.config.Section;

/** What Flyte's {@code plugins.k8s} gives a pod that does not say otherwise. */
record PodDefaults(
    Map<String, String> labels,
    Map<String, String> annotations,
    Optional<PodSecurityContext> podSecurity,
    Optional<SecurityContext> containerSecurity,
    Optional<PodDNSConfig> dns,
    Optional<Boolean> hostNetwork,
    Optional<String> imagePullPolicy) {

  static PodDefaults read(Section k8s) {
    return new PodDefaults(
        k8s.stringMap("default-labels"),
        k8s.stringMap("default-annotations"),
        PodJson.read(k8s.section("default-pod-security-context"), PodSecurityContext.class),
        PodJson.read(k8s.section("default-security-context"), SecurityContext.class),
        PodJson.read(k8s.section("default-pod-dns-config"), PodDNSConfig.class),
        k8s.bool("enable-host-networking-pod"),
        k8s.nonEmptyString("image-pull-policy"));
  }

  void apply(PodSpec spec) {
    spec.setRestartPolicy(requireNonNullElse(spec.getRestartPolicy(), "Never"));
    fill(spec.getSecurityContext(), podSecurity, spec::setSecurityContext);
    fill(spec.getDnsConfig(), dns, spec::setDnsConfig);
    fill(spec.getHostNetwork(), hostNetwork, spec::setHostNetwork);
    for (Container container : PodDraft.containers(spec)) {
      fill(container.getSecurityContext(), containerSecurity, container::setSecurityContext);
      fill(container.getImagePullPolicy(), imagePullPolicy, container::setImagePullPolicy);
      container.setTerminationMessagePolicy("FallbackToLogsOnError");
    }
  }

  private static <T> void fill(@Nullable T own, Optional<T> fallback, Consumer<T> set) {
    if (own == null) {
      fallback.ifPresent(set);
    }
  }
}
