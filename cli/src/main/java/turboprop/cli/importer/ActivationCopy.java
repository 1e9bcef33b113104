package turboprop.cli.importer;

import flyteidl.admin.ActiveLaunchPlanListRequest;
import flyteidl.admin.LaunchPlan;
import flyteidl.admin.LaunchPlanList;
import flyteidl.admin.LaunchPlanState;
import flyteidl.admin.LaunchPlanUpdateRequest;
import flyteidl.admin.ObjectGetRequest;
import flyteidl.admin.Schedule;
import flyteidl.admin.Sort;
import flyteidl.core.Identifier;
import flyteidl.service.AdminServiceGrpc;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;
import turboprop.cli.importer.ImportReport.CopyResult;
import turboprop.cli.importer.ImportReport.ItemKind;
import turboprop.workflow.Identifiers;

/** Activates the launch plans that are active in the source. Only a cut-over starts a schedule. */
record ActivationCopy(FlyteBackend source, FlyteBackend target, ImportReport report) {
  /** Skips plans that are not in {@code imported}, because their failure is already reported. */
  void copyWithoutSchedules(ProjectDomain projectDomain, Set<Identifier> imported) {
    Map<String, LaunchPlan> there = active(target, projectDomain);
    for (LaunchPlan plan : active(source, projectDomain).values()) {
      LaunchPlan other = there.get(plan.getId().getName());
      String name = Identifiers.describe(plan.getId());
      if (isScheduled(plan)) {
        report.attempt(
            ItemKind.SCHEDULE,
            name,
            () -> isSame(plan, other) ? CopyResult.PRESENT : CopyResult.HELD);
      } else if (imported.contains(plan.getId())) {
        report.attempt(ItemKind.ACTIVATION, name, () -> activate(plan, other));
      }
    }
  }

  void startSchedules(ProjectDomain projectDomain) {
    Map<String, LaunchPlan> there = active(target, projectDomain);
    for (LaunchPlan plan : active(source, projectDomain).values()) {
      if (isScheduled(plan)) {
        report.attempt(
            ItemKind.SCHEDULE,
            Identifiers.describe(plan.getId()),
            () -> activate(requireImported(plan), there.get(plan.getId().getName())));
      }
    }
  }

  private LaunchPlan requireImported(LaunchPlan plan) {
    LaunchPlan copy =
        find(target, plan.getId())
            .orElseThrow(
                () -> new CopyException("the target lacks this launch plan. Import it first"));
    if (!schedule(copy).equals(schedule(plan))) {
      throw new CopyException("the target has this launch plan with another schedule");
    }
    return copy;
  }

  private CopyResult activate(LaunchPlan plan, @Nullable LaunchPlan activeInTarget) {
    if (isSame(plan, activeInTarget)) {
      return CopyResult.PRESENT;
    }
    if (activeInTarget != null && find(source, activeInTarget.getId()).isEmpty()) {
      report.say(
          "Leaving launch plan %s active, which only the target has"
              .formatted(Identifiers.describe(activeInTarget.getId())));
      return CopyResult.HELD;
    }
    var request =
        LaunchPlanUpdateRequest.newBuilder()
            .setId(plan.getId())
            .setState(LaunchPlanState.ACTIVE)
            .build();
    report.write(() -> target.call(AdminServiceGrpc.getUpdateLaunchPlanMethod(), request));
    return CopyResult.COPIED;
  }

  private static boolean isSame(LaunchPlan plan, @Nullable LaunchPlan other) {
    return other != null && other.getId().getVersion().equals(plan.getId().getVersion());
  }

  private static boolean isScheduled(LaunchPlan plan) {
    return schedule(plan).getScheduleExpressionCase()
        != Schedule.ScheduleExpressionCase.SCHEDULEEXPRESSION_NOT_SET;
  }

  private static Schedule schedule(LaunchPlan plan) {
    return plan.getSpec().getEntityMetadata().getSchedule();
  }

  private static Optional<LaunchPlan> find(FlyteBackend backend, Identifier id) {
    return backend.find(
        AdminServiceGrpc.getGetLaunchPlanMethod(), ObjectGetRequest.newBuilder().setId(id).build());
  }

  /** The active launch plans, by name. */
  private static Map<String, LaunchPlan> active(FlyteBackend backend, ProjectDomain projectDomain) {
    Map<String, LaunchPlan> plans = new TreeMap<>();
    var request =
        ActiveLaunchPlanListRequest.newBuilder()
            .setProject(projectDomain.project())
            .setDomain(projectDomain.domain())
            .setSortBy(Sort.newBuilder().setKey("name").setDirection(Sort.Direction.ASCENDING))
            .setLimit(FlyteBackend.PAGE_SIZE);
    backend.forEach(
        AdminServiceGrpc.getListActiveLaunchPlansMethod(),
        token -> request.setToken(token).build(),
        LaunchPlanList::getLaunchPlansList,
        plan -> plans.put(plan.getId().getName(), plan));
    return plans;
  }
}
