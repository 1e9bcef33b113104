package turboprop.gateway.pod.spec;

import static java.util.Objects.requireNonNullElse;

import io.fabric8.kubernetes.api.model.Container;
import io.fabric8.kubernetes.api.model.PodSecurityContext;
import io.fabric8.kubernetes.api.model.PodSpec;
import java.util.List;
import java.util.stream.Stream;

/** Lays a task's pod over an operator's PodTemplate. */
final class BaseTemplate {
  private BaseTemplate() {}

  /** The template's containers only give defaults to the task's. None of them runs itself. */
  static PodDraft applyUnder(PodSpec template, PodDraft draft, ResourceRules resources) {
    PodSpec base = PodJson.copy(template, PodSpec.class);
    Stream.concat(PodDraft.containers(base).stream(), draft.containers().stream())
        .forEach(resources::rename);
    List<Container> patterns = base.getContainers();
    List<Container> initPatterns = base.getInitContainers();
    base.setContainers(List.of());
    base.setInitContainers(List.of());
    // The API server fills these into every template, where they would hide the platform's own.
    base.setRestartPolicy(null);
    if ("default-scheduler".equals(base.getSchedulerName())) {
      base.setSchedulerName(null);
    }
    if (new PodSecurityContext().equals(base.getSecurityContext())) {
      base.setSecurityContext(null);
    }

    PodSpec spec = PodJson.underlay(base, draft.spec(), PodSpec.class);
    spec.getContainers().replaceAll(own -> over(patterns, own, "", draft.primaryName()));
    spec.getInitContainers()
        .replaceAll(own -> over(initPatterns, own, "-init", PodMetadata.DOWNLOADER));
    return new PodDraft(spec, draft.primaryName(), draft.metadata(), draft.data());
  }

  private static Container over(
      List<Container> patterns, Container own, String suffix, String primaryName) {
    String name = requireNonNullElse(own.getName(), "");
    List<String> strongestFirst =
        name.equals(primaryName)
            ? List.of(name, "primary" + suffix, "default" + suffix)
            : List.of(name, "default" + suffix);
    return strongestFirst.stream()
        .distinct()
        .flatMap(wanted -> patterns.stream().filter(pattern -> wanted.equals(pattern.getName())))
        .reduce(own, (result, pattern) -> PodJson.underlay(pattern, result, Container.class));
  }
}
