package turboprop.admin.launch.launcher;

import flyteidl.admin.ExecutionMetadata;
import flyteidl.admin.ExecutionSpec;
import flyteidl.admin.LaunchPlan;
import flyteidl.admin.NotificationList;
import flyteidl.core.LiteralMap;
import flyteidl.core.ResourceType;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import turboprop.admin.base.error.InvalidRequest;
import turboprop.admin.base.name.IdentifierRules;
import turboprop.admin.catalog.registry.Launchables.Launchable;
import turboprop.admin.launch.admission.AdmissionLimits;
import turboprop.admin.launch.admission.PlanName;
import turboprop.admin.launch.admission.PlanRule;
import turboprop.admin.launch.settings.SettingSources;
import turboprop.admin.launch.settings.SettingsResolver;
import turboprop.admin.launch.settings.SettingsResolver.ResolvedSettings;
import turboprop.admin.store.ExecutionRow;
import turboprop.admin.store.LaunchedExecution;
import turboprop.state.v1.Launch;
import turboprop.state.v1.PlanLimit;
import turboprop.v1.ExecutionAccepted;
import turboprop.v1.ExecutionInfo;
import turboprop.v1.ExecutionRef;
import turboprop.v1.RunSettings;
import turboprop.workflow.ValidationException;
import turboprop.workflow.types.LaunchInputs;

/** Chooses a launch's inputs, settings and limits, without I/O. */
record LaunchDecider(SettingsResolver resolver, AdmissionLimits limits) {
  static final int MAX_NESTING = 64;
  static final int MAX_TAGS = 128;
  static final int MAX_SPEC_BYTES = 256 * 1024;

  LaunchDraft draft(
      LaunchOrder order,
      Launchable target,
      LaunchContext context,
      String uid,
      String taskKey,
      Instant now) {
    LaunchPlan plan = target.plan();
    LiteralMap inputs = inputs(order, plan);
    ResolvedSettings settings =
        resolver.resolve(
            new SettingSources(
                order.id(),
                order.spec(),
                order.parent().map(parent -> parent.launched().launch()),
                plan.getSpec(),
                target.workflowMetadata().getQualityOfService(),
                context.attributes(),
                context.projectLabels(),
                identityAnnotations(order)),
            now);
    Launch.Builder launch =
        Launch.newBuilder()
            .setFormatVersion(LaunchedExecution.FORMAT_VERSION)
            .setAccepted(accepted(order, target, settings.run(), uid, taskKey))
            .setDemand(settings.route())
            .addAllSettings(settings.explained());
    order.waitingParent().ifPresent(parent -> runInParentsPlace(launch, parent.launched()));
    if (order.byEagerTask()) {
      launch.getDemandBuilder().setEagerParent(order.parent().orElseThrow().id());
    }

    Optional<PlanRule> rule = planRule(order, plan, launch.getPlansHeldList());
    rule.filter(limit -> limit.whenFull() == PlanRule.WhenFull.WAIT)
        .ifPresent(limit -> waitUnder(launch, limit.limit()));
    rule.ifPresent(limit -> launch.addPlansHeld(limit.plan().toString()));
    return new LaunchDraft(
        launch.build(),
        storedSpec(order, settings.run()),
        notifications(order.spec(), plan),
        inputs,
        tags(order.spec(), settings.run()),
        rule.filter(limit -> limit.whenFull() == PlanRule.WhenFull.SKIP));
  }

  /** A child that runs under its parent's principal was launched by whoever launched the parent. */
  private Map<String, String> identityAnnotations(LaunchOrder order) {
    String principal = order.spec().getMetadata().getPrincipal();
    return order
        .waitingParent()
        .filter(parent -> principal.equals(parent.spec().getMetadata().getPrincipal()))
        .map(parent -> parent.launched().launch().getAccepted().getSettings().getAnnotationsMap())
        .map(resolver.identityAnnotations()::among)
        .orElseGet(() -> resolver.identityAnnotations().of(order.claims()));
  }

  private static LiteralMap inputs(LaunchOrder order, LaunchPlan plan) {
    try {
      return LaunchInputs.resolve(
          plan.getClosure().getExpectedInputs(), plan.getSpec().getFixedInputs(), order.inputs());
    } catch (ValidationException e) {
      throw new InvalidRequest(
          "Cannot launch %s: %s"
              .formatted(IdentifierRules.describe(order.spec().getLaunchPlan()), e.getMessage()));
    }
  }

  private static ExecutionAccepted accepted(
      LaunchOrder order, Launchable target, RunSettings settings, String uid, String taskKey) {
    ExecutionAccepted.Builder accepted =
        ExecutionAccepted.newBuilder()
            .setInfo(
                ExecutionInfo.newBuilder()
                    .setRef(ExecutionRef.newBuilder().setId(order.id()).setUid(uid))
                    .setWorkflow(target.workflowId())
                    .setLaunchPlan(order.spec().getLaunchPlan().toBuilder().clearOrg())
                    .putAllLabels(settings.getLabelsMap()))
            .setWorkflow(target.closure())
            .setSettings(settings.toBuilder().setTaskKey(taskKey));
    order.access().ifPresent(accepted::setAccess);
    order.recovery().ifPresent(accepted::setRecovery);
    return accepted.build();
  }

  /** A child runs in the places that its parent holds, so it can never wait for one of them. */
  private static void runInParentsPlace(Launch.Builder child, LaunchedExecution parent) {
    if (parent.isPlaced()) {
      child.getDemandBuilder().setParentCluster(parent.cluster());
      child.addAllPlansHeld(parent.launch().getPlansHeldList());
    }
  }

  /** The launch as it would have been drafted, had it been known as an eager task's child. */
  static Launch asEagerChild(Launch drafted, ExecutionRow parent) {
    Launch.Builder launch = drafted.toBuilder().clearPlansHeld();
    launch.getDemandBuilder().setEagerParent(parent.id()).clearPlanLimit().clearPlansHeldAbove();
    runInParentsPlace(launch, parent.launched());
    List<String> above = List.copyOf(launch.getPlansHeldList());
    List<String> own =
        drafted.getPlansHeldList().stream().filter(plan -> !above.contains(plan)).toList();
    if (drafted.getDemand().hasPlanLimit() && !own.isEmpty()) {
      waitUnder(launch, drafted.getDemand().getPlanLimit());
    }
    return launch.addAllPlansHeld(own).build();
  }

  /** Call it before the launch's own plan is added to the plans that it holds. */
  private static void waitUnder(Launch.Builder launch, PlanLimit limit) {
    List<Long> above = launch.getPlansHeldList().stream().map(PlanName::digest).toList();
    launch.getDemandBuilder().setPlanLimit(limit).addAllPlansHeldAbove(above);
  }

  private Optional<PlanRule> planRule(
      LaunchOrder order, LaunchPlan plan, List<String> heldByAncestors) {
    PlanName name = PlanName.of(order.spec().getLaunchPlan());
    if (order.spec().getLaunchPlan().getResourceType() == ResourceType.TASK
        || heldByAncestors.contains(name.toString())) {
      return Optional.empty();
    }
    return limits.ofPlan(name, plan.getSpec().getConcurrencyPolicy());
  }

  @SuppressWarnings("deprecation") // Old clients send their inputs in the spec.
  private static ExecutionSpec storedSpec(LaunchOrder order, RunSettings settings) {
    ExecutionSpec.Builder spec =
        order.spec().toBuilder()
            .clearInputs()
            .setSecurityContext(settings.getSecurityContext())
            .setMaxParallelism(settings.getMaxParallelism());
    ExecutionMetadata.Builder metadata = spec.getMetadataBuilder().setNesting(nesting(order));
    metadata.getSystemMetadataBuilder().clear().setNamespace(settings.getNamespace());
    ExecutionSpec stored = spec.build();
    if (stored.getSerializedSize() > MAX_SPEC_BYTES) {
      throw new InvalidRequest(
          "The execution's spec takes %d bytes without its inputs, and the limit is %d"
              .formatted(stored.getSerializedSize(), MAX_SPEC_BYTES));
    }
    return stored;
  }

  private static int nesting(LaunchOrder order) {
    int nesting =
        order
            .parent()
            .map(ExecutionRow::spec)
            .map(parent -> parent.getMetadata().getNesting() + 1)
            .orElse(0);
    if (nesting > MAX_NESTING) {
      throw new InvalidRequest(
          "Cannot launch %s: the limit on the depth of child executions is %d"
              .formatted(IdentifierRules.describe(order.spec().getLaunchPlan()), MAX_NESTING));
    }
    return nesting;
  }

  private static NotificationList notifications(ExecutionSpec spec, LaunchPlan plan) {
    if (spec.getNotifications().getNotificationsCount() > 0 || spec.getDisableAll()) {
      return spec.getNotifications();
    }
    return NotificationList.newBuilder()
        .addAllNotifications(plan.getSpec().getEntityMetadata().getNotificationsList())
        .build();
  }

  @SuppressWarnings("deprecation") // pyflyte's --tag fills the deprecated field.
  private static Map<String, String> tags(ExecutionSpec spec, RunSettings settings) {
    Map<String, String> tags = new TreeMap<>(settings.getLabelsMap());
    spec.getTagsList().forEach(tag -> tags.putIfAbsent(tag, ""));
    if (tags.size() > MAX_TAGS) {
      throw new InvalidRequest(
          "The execution has %d labels and tags, and the limit is %d"
              .formatted(tags.size(), MAX_TAGS));
    }
    spec.getTagsList().forEach(tag -> IdentifierRules.require("tag", tag));
    return tags;
  }

  /**
   * An execution with every choice made but that of its cluster.
   *
   * @param inputs with defaults and fixed inputs
   * @param skipAt the limit at which the launch is refused rather than made to wait
   */
  record LaunchDraft(
      Launch launch,
      ExecutionSpec spec,
      NotificationList notifications,
      LiteralMap inputs,
      Map<String, String> tags,
      Optional<PlanRule> skipAt) {}
}
