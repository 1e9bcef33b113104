package turboprop.sandbox.migration;

import flyteidl.admin.ActiveLaunchPlanListRequest;
import flyteidl.admin.LaunchPlan;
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
import turboprop.sandbox.migration.Ledger.Result;
import turboprop.sandbox.migration.Ledger.Subject;
import turboprop.workflow.Identifiers;

/** Activates the launch plans that are active in the source. Only a cut-over starts a schedule. */
record ActivationCopy(Backend source, Backend target, Ledger ledger) {
  /** Covers the plans among {@code arrived}. The others have been reported already. */
  void copyWithoutSchedules(Place place, Set<Identifier> arrived) {
    Map<String, LaunchPlan> there = active(target, place);
    for (LaunchPlan plan : active(source, place).values()) {
      LaunchPlan other = there.get(plan.getId().getName());
      String name = Identifiers.describe(plan.getId());
      if (isScheduled(plan)) {
        ledger.attempt(
            Subject.SCHEDULE, name, () -> isSame(plan, other) ? Result.PRESENT : Result.HELD);
      } else if (arrived.contains(plan.getId())) {
        ledger.attempt(Subject.ACTIVATION, name, () -> activate(plan, other));
      }
    }
  }

  void startSchedules(Place place) {
    Map<String, LaunchPlan> there = active(target, place);
    for (LaunchPlan plan : active(source, place).values()) {
      if (isScheduled(plan)) {
        ledger.attempt(
            Subject.SCHEDULE,
            Identifiers.describe(plan.getId()),
            () -> activate(requireImported(plan), there.get(plan.getId().getName())));
      }
    }
  }

  private LaunchPlan requireImported(LaunchPlan plan) {
    LaunchPlan copy =
        find(target, plan.getId())
            .orElseThrow(() -> new Refused("the target lacks this launch plan. Import it first"));
    if (!schedule(copy).equals(schedule(plan))) {
      throw new Refused("the target has this launch plan with another schedule");
    }
    return copy;
  }

  private Result activate(LaunchPlan plan, @Nullable LaunchPlan activeInTarget) {
    if (isSame(plan, activeInTarget)) {
      return Result.PRESENT;
    }
    if (activeInTarget != null && find(source, activeInTarget.getId()).isEmpty()) {
      ledger.say(
          "Leaving launch plan %s active, which only the target has"
              .formatted(Identifiers.describe(activeInTarget.getId())));
      return Result.HELD;
    }
    var request =
        LaunchPlanUpdateRequest.newBuilder()
            .setId(plan.getId())
            .setState(LaunchPlanState.ACTIVE)
            .build();
    ledger.write(() -> target.call(AdminServiceGrpc.getUpdateLaunchPlanMethod(), request));
    return Result.COPIED;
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

  private static Optional<LaunchPlan> find(Backend backend, Identifier id) {
    return backend.find(
        AdminServiceGrpc.getGetLaunchPlanMethod(), ObjectGetRequest.newBuilder().setId(id).build());
  }

  /** By name. */
  private static Map<String, LaunchPlan> active(Backend backend, Place place) {
    Map<String, LaunchPlan> plans = new TreeMap<>();
    var request =
        ActiveLaunchPlanListRequest.newBuilder()
            .setProject(place.project())
            .setDomain(place.domain())
            .setSortBy(Sort.newBuilder().setKey("name").setDirection(Sort.Direction.ASCENDING))
            .setLimit(Backend.PAGE_SIZE);
    Backend.eachPage(
        token -> {
          var page =
              backend.call(
                  AdminServiceGrpc.getListActiveLaunchPlansMethod(),
                  request.setToken(token).build());
          page.getLaunchPlansList().forEach(plan -> plans.put(plan.getId().getName(), plan));
          return page.getToken();
        });
    return plans;
  }
}
