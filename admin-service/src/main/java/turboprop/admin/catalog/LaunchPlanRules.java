package turboprop.admin.catalog;

import flyteidl.admin.LaunchPlan;
import flyteidl.admin.LaunchPlanClosure;
import flyteidl.admin.LaunchPlanSpec;
import flyteidl.admin.Notification;
import flyteidl.admin.Schedule;
import flyteidl.core.Identifier;
import flyteidl.core.Parameter;
import flyteidl.core.ParameterMap;
import flyteidl.core.SimpleType;
import flyteidl.core.TypedInterface;
import flyteidl.core.WorkflowExecution.Phase;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.List;
import java.util.Set;
import java.util.TreeMap;
import turboprop.admin.project.LabelRules;
import turboprop.admin.timetable.Timetable;
import turboprop.workflow.ValidationException;
import turboprop.workflow.types.LaunchInputs;
import turboprop.workflow.types.Literals;
import turboprop.workflow.types.Types;

/** Checks a launch plan against its workflow, and gives it the form in which it is stored. */
final class LaunchPlanRules {
  private static final Set<Phase> FINAL_PHASES =
      EnumSet.of(Phase.SUCCEEDED, Phase.FAILED, Phase.ABORTED, Phase.TIMED_OUT);

  private LaunchPlanRules() {}

  static LaunchPlan compile(Identifier id, LaunchPlanSpec spec, TypedInterface workflow) {
    LabelRules.check(Names.describe(id), spec.getLabels());
    ParameterMap expected =
        LaunchInputs.expected(spec.getDefaultInputs(), spec.getFixedInputs(), workflow.getInputs());
    var metadata = spec.getEntityMetadata();
    List<String> problems = new ArrayList<>();
    checkSchedule(metadata.getSchedule(), expected, problems);
    metadata.getNotificationsList().forEach(notification -> check(notification, problems));
    if (metadata.hasLaunchConditions()) {
      problems.add("launch_conditions are not supported");
    }
    ValidationException.throwIfAny("Cannot register " + Names.describe(id), problems);
    return LaunchPlan.newBuilder()
        .setId(id)
        // flytectl builds an execution's inputs from the spec, so required ones must be there too.
        .setSpec(spec.toBuilder().setDefaultInputs(expected))
        .setClosure(
            LaunchPlanClosure.newBuilder()
                .setExpectedInputs(expected)
                .setExpectedOutputs(workflow.getOutputs()))
        .build();
  }

  /** The spec that launches a single task's workflow. Optional inputs default to none. */
  static LaunchPlanSpec generated(Identifier workflowId, TypedInterface workflow) {
    var defaults = ParameterMap.newBuilder();
    workflow
        .getInputs()
        .getVariablesMap()
        .forEach(
            (name, variable) -> {
              if (Types.isOptional(variable.getType())) {
                defaults.putParameters(
                    name,
                    Parameter.newBuilder().setVar(variable).setDefault(Literals.none()).build());
              }
            });
    return LaunchPlanSpec.newBuilder().setWorkflowId(workflowId).setDefaultInputs(defaults).build();
  }

  private static void checkSchedule(
      Schedule schedule, ParameterMap expected, List<String> problems) {
    try {
      if (Timetable.of(schedule).isEmpty()) {
        return;
      }
    } catch (IllegalArgumentException e) {
      problems.add("the schedule is wrong: " + e.getMessage());
    }
    String kickoff = schedule.getKickoffTimeInputArg();
    var unbound = new TreeMap<>(expected.getParametersMap());
    if (!kickoff.isEmpty()) {
      Parameter input = unbound.remove(kickoff);
      if (input == null
          || !Types.isAssignable(Types.simple(SimpleType.DATETIME), input.getVar().getType())) {
        problems.add(
            "the kickoff input '%s' must be a datetime input that is not fixed".formatted(kickoff));
      }
    }
    unbound.values().removeIf(Parameter::hasDefault);
    unbound
        .keySet()
        .forEach(
            name ->
                problems.add(
                    "input '%s' needs a default or fixed value, since a schedule gives none"
                        .formatted(name)));
  }

  private static void check(Notification notification, List<String> problems) {
    notification.getPhasesList().stream()
        .filter(phase -> !FINAL_PHASES.contains(phase))
        .forEach(
            phase ->
                problems.add(
                    "a notification's phases must be among %s, got %s"
                        .formatted(FINAL_PHASES, phase)));
    List<String> recipients =
        switch (notification.getTypeCase()) {
          case EMAIL -> notification.getEmail().getRecipientsEmailList();
          case PAGER_DUTY -> notification.getPagerDuty().getRecipientsEmailList();
          case SLACK -> notification.getSlack().getRecipientsEmailList();
          case TYPE_NOT_SET -> List.of();
        };
    if (recipients.isEmpty() || recipients.contains("")) {
      problems.add("a notification needs recipients, and none may be empty");
    }
  }
}
