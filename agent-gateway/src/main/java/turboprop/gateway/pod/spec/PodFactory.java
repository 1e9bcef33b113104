package turboprop.gateway.pod.spec;

import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.joining;

import flyteidl.core.ExtendedResources;
import flyteidl.core.SharedMemory;
import flyteidl.core.WorkflowExecutionIdentifier;
import io.fabric8.kubernetes.api.model.Container;
import io.fabric8.kubernetes.api.model.ObjectMeta;
import io.fabric8.kubernetes.api.model.ObjectMetaBuilder;
import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.api.model.PodSpec;
import io.fabric8.kubernetes.api.model.PodTemplateSpec;
import io.fabric8.kubernetes.api.model.Quantity;
import io.fabric8.kubernetes.api.model.VolumeBuilder;
import io.fabric8.kubernetes.api.model.VolumeMountBuilder;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import turboprop.gateway.core.task.Attempt;
import turboprop.gateway.core.task.AttemptFailure;
import turboprop.gateway.core.task.TaskEnvironment;
import turboprop.gateway.core.task.TaskReports;
import turboprop.runtime.config.Configuration;
import turboprop.runtime.config.Section;
import turboprop.runtime.machine.Records;

/** Builds the pod of an attempt. The same arguments give the same pod, and are left unchanged. */
public final class PodFactory {
  private final PodDefaults defaults;
  private final PodVariables variables;
  private final ResourceRules resources;
  private final PodScheduling scheduling;
  private final RawContainers rawContainers;
  private final PodSecrets secrets;

  public PodFactory(
      Configuration configuration,
      TaskEnvironment environment,
      Map<String, String> gatewayEnvironment) {
    Section k8s = configuration.section("plugins.k8s");
    Section own = configuration.section("turboprop.pods");
    defaults = PodDefaults.read(k8s);
    variables = PodVariables.read(k8s, environment, gatewayEnvironment);
    resources = ResourceRules.read(k8s);
    scheduling = PodScheduling.read(k8s, configuration.section("plugins.k8s-array"), own);
    rawContainers = RawContainers.read(k8s, own);
    secrets = PodSecrets.read(configuration, gatewayEnvironment);
  }

  /**
   * The command lines still hold their placeholders. Throws {@link AttemptFailure} for a task that
   * cannot be a pod.
   *
   * @param ownership the labels by which the gateway watches its pods
   */
  public Pod build(Attempt attempt, Optional<PodTemplateSpec> base, Map<String, String> ownership) {
    try {
      PodDraft draft = completed(PodDraft.of(attempt), attempt, base.map(PodTemplateSpec::getSpec));
      Map<String, String> forSecrets = secrets.apply(draft.spec(), attempt);
      PodVariables.addSignIn(draft, attempt);
      ObjectMeta inherited = base.map(PodTemplateSpec::getMetadata).orElseGet(ObjectMeta::new);
      var pod = new Pod();
      pod.setSpec(draft.spec());
      pod.setMetadata(
          new ObjectMetaBuilder()
              .withName(PodMetadata.podName(attempt))
              .withNamespace(PodMetadata.namespace(attempt))
              .withFinalizers(PodMetadata.FINALIZER)
              .withLabels(labels(attempt, draft, inherited))
              .addToLabels(ownership)
              .withAnnotations(forSecrets)
              .addToAnnotations(annotations(attempt, draft, inherited))
              .build());
      return pod;
    } catch (IllegalArgumentException e) {
      throw unbuildable(attempt, String.valueOf(e.getMessage()));
    }
  }

  public static AttemptFailure unbuildable(Attempt attempt, String cause) {
    return new AttemptFailure(
        TaskReports.permanentUserFailure(
            "FailedToBuildResource",
            "Cannot make a pod for task %s: %s"
                .formatted(attempt.template().getId().getName(), cause)));
  }

  private PodDraft completed(PodDraft asked, Attempt attempt, Optional<PodSpec> base) {
    if (asked.data().getEnabled()) {
      rawContainers.addHelpers(asked);
    }
    String account = attempt.settings().getSecurityContext().getRunAs().getK8SServiceAccount();
    if (requireNonNullElse(asked.spec().getServiceAccountName(), "").isEmpty()
        && !account.isEmpty()) {
      asked.spec().setServiceAccountName(account);
    }
    PodDraft draft =
        base.map(
                spec -> BaseTemplate.applyUnder(rawContainers.withOwnNames(spec), asked, resources))
            .orElse(asked);
    PodSpec spec = draft.spec();
    ExtendedResources extended = extendedResources(attempt);
    defaults.apply(spec);
    draft.containers().forEach(container -> variables.apply(container, attempt));
    resources.apply(draft, attempt);
    scheduling.apply(spec, attempt, extended.getGpuAccelerator(), resources.gpu());
    if (extended.hasSharedMemory()) {
      shareMemory(draft, extended.getSharedMemory());
    }
    if (draft.data().getEnabled()) {
      RawContainers.runInSequence(draft);
    }
    return draft;
  }

  private static ExtendedResources extendedResources(Attempt attempt) {
    ExtendedResources override = attempt.launch().getOverrides().getExtendedResources();
    ExtendedResources.Builder result = attempt.template().getExtendedResources().toBuilder();
    if (override.hasGpuAccelerator()) {
      result.setGpuAccelerator(override.getGpuAccelerator());
    }
    if (override.hasSharedMemory()) {
      result.setSharedMemory(override.getSharedMemory());
    }
    return result.build();
  }

  private static void shareMemory(PodDraft draft, SharedMemory memory) {
    if (memory.getMountName().isEmpty() || memory.getMountPath().isEmpty()) {
      throw new IllegalArgumentException("its shared memory needs a mount name and a mount path");
    }
    Quantity size =
        memory.getSizeLimit().isEmpty() ? null : ResourceRules.quantity(memory.getSizeLimit());
    draft
        .spec()
        .getVolumes()
        .add(
            new VolumeBuilder()
                .withName(memory.getMountName())
                .withNewEmptyDir()
                .withMedium("Memory")
                .withSizeLimit(size)
                .endEmptyDir()
                .build());
    draft
        .primary()
        .getVolumeMounts()
        .add(
            new VolumeMountBuilder()
                .withName(memory.getMountName())
                .withMountPath(memory.getMountPath())
                .build());
  }

  private Map<String, String> labels(Attempt attempt, PodDraft draft, ObjectMeta inherited) {
    WorkflowExecutionIdentifier execution = attempt.execution().getId();
    String identity = attempt.settings().getSecurityContext().getRunAs().getExecutionIdentity();
    return mergeLastWins(
        List.of(
            inherited.getLabels(),
            defaults.labels(),
            draft.metadata().getLabelsMap(),
            attempt.template().getMetadata().getMetadata().getLabelsMap(),
            attempt.settings().getLabelsMap(),
            identity.isEmpty()
                ? Map.of()
                : Map.of("execution-identity", PodMetadata.plain(identity)),
            Map.of(
                "execution-id", PodMetadata.plain(execution.getName()),
                "project", PodMetadata.plain(execution.getProject()),
                "domain", PodMetadata.plain(execution.getDomain()),
                "workflow-name", PodMetadata.plain(attempt.launch().getWorkflow().getName()),
                "node-id", PodMetadata.plain(attempt.id().getNodeId()),
                "task-name", PodMetadata.plain(attempt.template().getId().getName()),
                "interruptible", String.valueOf(attempt.launch().getInterruptible()))));
  }

  private Map<String, String> annotations(Attempt attempt, PodDraft draft, ObjectMeta inherited) {
    boolean primaryDecides =
        !draft.data().getEnabled()
            && (draft.spec().getContainers().size() == 1
                || attempt.template().getType().equals("sidecar"));
    Map<String, String> annotations =
        mergeLastWins(
            List.of(
                Map.of("cluster-autoscaler.kubernetes.io/safe-to-evict", "false"),
                inherited.getAnnotations(),
                defaults.annotations(),
                draft.metadata().getAnnotationsMap(),
                attempt.template().getMetadata().getMetadata().getAnnotationsMap(),
                attempt.settings().getAnnotationsMap(),
                Map.of(
                    PodMetadata.EXECUTION, attempt.entity(),
                    PodMetadata.ATTEMPT, Records.name(attempt.id()),
                    PodMetadata.PRIMARY, draft.primaryName(),
                    PodMetadata.PRIMARY_DECIDES, String.valueOf(primaryDecides))));
    annotations.remove(PodMetadata.KEEP_UNTIL);
    annotations.remove(PodMetadata.AWAITED);
    if (!primaryDecides) {
      annotations.put(
          PodMetadata.AWAITED,
          draft.spec().getContainers().stream().map(Container::getName).collect(joining(",")));
    }
    return annotations;
  }

  private static Map<String, String> mergeLastWins(List<Map<String, String>> sources) {
    Map<String, String> merged = new TreeMap<>();
    sources.forEach(merged::putAll);
    return merged;
  }
}
