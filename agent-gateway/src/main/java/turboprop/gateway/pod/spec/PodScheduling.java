package turboprop.gateway.pod.spec;

import static java.util.Objects.requireNonNullElse;

import flyteidl.core.GPUAccelerator;
import flyteidl.core.QualityOfService.Tier;
import io.fabric8.kubernetes.api.model.Affinity;
import io.fabric8.kubernetes.api.model.NodeAffinity;
import io.fabric8.kubernetes.api.model.NodeSelector;
import io.fabric8.kubernetes.api.model.NodeSelectorRequirement;
import io.fabric8.kubernetes.api.model.NodeSelectorTerm;
import io.fabric8.kubernetes.api.model.PodSpec;
import io.fabric8.kubernetes.api.model.Toleration;
import io.fabric8.kubernetes.api.model.TolerationBuilder;
import java.util.EnumMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.stream.Stream;
import turboprop.gateway.core.task.Attempt;
import turboprop.runtime.config.Section;

/** Says which nodes a pod may run on, and how it ranks there. */
record PodScheduling(
    Optional<String> scheduler,
    Optional<Affinity> affinity,
    Pool everyPod,
    Pool interruptible,
    Pool uninterruptible,
    Pool legacyMaps,
    Optional<String> legacyMapScheduler,
    Map<String, List<Toleration>> byResource,
    String deviceLabel,
    String partitionLabel,
    Optional<NodeSelectorRequirement> unpartitioned,
    Optional<Toleration> unpartitionedToleration,
    Map<Tier, String> priorityClasses) {

  /** What sends a pod to one group of nodes. */
  record Pool(
      Map<String, String> selector,
      Optional<NodeSelectorRequirement> requirement,
      List<Toleration> tolerations) {}

  static PodScheduling read(Section k8s, Section maps, Section own) {
    Map<String, List<Toleration>> byResource = new TreeMap<>();
    k8s.sectionMap("resource-tolerations")
        .forEach((name, list) -> byResource.put(name, PodJson.tolerations(list)));
    for (String name : k8s.strings("add-tolerations-for-extended-resources")) {
      Toleration ofTaint =
          new TolerationBuilder()
              .withKey(name)
              .withOperator("Exists")
              .withEffect("NoSchedule")
              .build();
      byResource.merge(
          name,
          List.of(ofTaint),
          (listed, more) -> Stream.concat(listed.stream(), more.stream()).toList());
    }
    Map<Tier, String> classes = new EnumMap<>(Tier.class);
    for (Tier tier : List.of(Tier.HIGH, Tier.MEDIUM, Tier.LOW)) {
      own.string("priorityClasses." + tier.name().toLowerCase(Locale.ROOT))
          .ifPresent(name -> classes.put(tier, name));
    }
    return new PodScheduling(
        k8s.nonEmptyString("scheduler-name"),
        PodJson.read(k8s.section("default-affinity"), Affinity.class),
        new Pool(
            k8s.stringMap("default-node-selector"),
            Optional.empty(),
            PodJson.tolerations(k8s.section("default-tolerations"))),
        new Pool(
            k8s.stringMap("interruptible-node-selector"),
            requirement(k8s, "interruptible"),
            PodJson.tolerations(k8s.section("interruptible-tolerations"))),
        new Pool(Map.of(), requirement(k8s, "non-interruptible"), List.of()),
        new Pool(
            maps.stringMap("node-selector"),
            Optional.empty(),
            PodJson.tolerations(maps.section("tolerations"))),
        maps.nonEmptyString("scheduler"),
        byResource,
        k8s.string("gpu-device-node-label", "k8s.amazonaws.com/accelerator"),
        k8s.string("gpu-partition-size-node-label", "k8s.amazonaws.com/gpu-partition-size"),
        requirement(k8s, "gpu-unpartitioned"),
        PodJson.read(k8s.section("gpu-unpartitioned-toleration"), Toleration.class),
        classes);
  }

  private static Optional<NodeSelectorRequirement> requirement(Section k8s, String prefix) {
    return PodJson.read(
        k8s.section(prefix + "-node-selector-requirement"), NodeSelectorRequirement.class);
  }

  /** The resources must be settled already. */
  void apply(PodSpec spec, Attempt attempt, GPUAccelerator accelerator, String gpu) {
    if (attempt.launch().getAppendsIndex()) {
      legacyMapScheduler.ifPresent(spec::setSchedulerName);
      join(spec, legacyMaps);
    }
    if (spec.getSchedulerName() == null) {
      scheduler.ifPresent(spec::setSchedulerName);
    }
    if (spec.getAffinity() == null) {
      affinity.ifPresent(shared -> spec.setAffinity(PodJson.copy(shared, Affinity.class)));
    }
    if (spec.getPriorityClassName() == null) {
      spec.setPriorityClassName(priorityClasses.get(attempt.settings().getTier()));
    }
    join(spec, attempt.launch().getInterruptible() ? interruptible : uninterruptible);
    join(spec, everyPod);
    byResource.forEach(
        (resource, tolerations) -> {
          if (asksFor(spec, resource)) {
            tolerations.forEach(toleration -> tolerate(spec, toleration));
          }
        });
    if (asksFor(spec, gpu) && !accelerator.getDevice().isEmpty()) {
      pin(spec, deviceLabel, accelerator.getDevice());
      if (accelerator.hasPartitionSize()) {
        pin(spec, partitionLabel, accelerator.getPartitionSize());
      } else if (accelerator.getUnpartitioned()) {
        require(
            spec,
            unpartitioned.orElse(
                new NodeSelectorRequirement(partitionLabel, "DoesNotExist", List.of())));
        unpartitionedToleration.ifPresent(toleration -> tolerate(spec, toleration));
      }
    }
  }

  private static boolean asksFor(PodSpec spec, String resource) {
    return PodDraft.containers(spec).stream()
        .map(container -> container.getResources().getLimits().get(resource))
        .anyMatch(limit -> limit != null && ResourceRules.amount(limit).signum() > 0);
  }

  private static void join(PodSpec spec, Pool pool) {
    pool.selector().forEach(spec.getNodeSelector()::putIfAbsent);
    pool.requirement().ifPresent(requirement -> require(spec, requirement));
    pool.tolerations().forEach(toleration -> tolerate(spec, toleration));
  }

  private static void pin(PodSpec spec, String label, String value) {
    require(spec, new NodeSelectorRequirement(label, "In", List.of(value)));
    tolerate(
        spec,
        new TolerationBuilder()
            .withKey(label)
            .withOperator("Equal")
            .withValue(value)
            .withEffect("NoSchedule")
            .build());
  }

  private static void tolerate(PodSpec spec, Toleration toleration) {
    if (!spec.getTolerations().contains(toleration)) {
      spec.getTolerations().add(toleration);
    }
  }

  /** Kubernetes needs only one term to match, so the requirement is added to every term. */
  private static void require(PodSpec spec, NodeSelectorRequirement requirement) {
    spec.setAffinity(requireNonNullElse(spec.getAffinity(), new Affinity()));
    NodeAffinity nodes =
        requireNonNullElse(spec.getAffinity().getNodeAffinity(), new NodeAffinity());
    spec.getAffinity().setNodeAffinity(nodes);
    NodeSelector required =
        requireNonNullElse(
            nodes.getRequiredDuringSchedulingIgnoredDuringExecution(), new NodeSelector());
    nodes.setRequiredDuringSchedulingIgnoredDuringExecution(required);
    if (required.getNodeSelectorTerms().isEmpty()) {
      required.getNodeSelectorTerms().add(new NodeSelectorTerm());
    }
    required.getNodeSelectorTerms().forEach(term -> term.getMatchExpressions().add(requirement));
  }
}
