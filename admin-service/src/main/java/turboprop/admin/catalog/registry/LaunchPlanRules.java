package turboprop.admin.catalog.registry;

import flyteidl.admin.LaunchPlan;
import flyteidl.admin.LaunchPlanClosure;
import flyteidl.admin.LaunchPlanSpec;
import flyteidl.admin.Schedule;
import flyteidl.core.Identifier;
import flyteidl.core.Parameter;
import flyteidl.core.ParameterMap;
import flyteidl.core.SimpleType;
import flyteidl.core.TypedInterface;
import java.util.ArrayList;
import java.util.List;
import java.util.TreeMap;
import turboprop.admin.base.name.IdentifierRules;
import turboprop.admin.catalog.project.LabelRules;
import turboprop.admin.catalog.timetable.Timetable;
import turboprop.workflow.ValidationException;
import turboprop.workflow.types.LaunchInputs;
import turboprop.workflow.types.Literals;
import turboprop.workflow.types.Types;

/** Checks a launch plan against its workflow, and gives it the form in which it is stored. */
final class LaunchPlanRules {
  private LaunchPlanRules() {}

  static LaunchPlan compile(Identifier id, LaunchPlanSpec spec, TypedInterface workflow) {
    LabelRules.check(IdentifierRules.describe(id), spec.getLabels());
    ParameterMap expected =
        LaunchInputs.expected(spec.getDefaultInputs(), spec.getFixedInputs(), workflow.getInputs());
    var metadata = spec.getEntityMetadata();
    List<String> problems = new ArrayList<>();
    checkSchedule(metadata.getSchedule(), expected, problems);
    problems.addAll(NotificationRules.problems(metadata.getNotificationsList()));
    if (metadata.hasLaunchConditions()) {
      problems.add("launch_conditions are not supported");
    }
    ValidationException.throwIfAny("Cannot register " + IdentifierRules.describe(id), problems);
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
    for (String name : unbound.keySet()) {
      problems.add(
          "input '%s' needs a default or fixed value, since a schedule gives none".formatted(name));
    }
  }
}
