package turboprop.gateway.runners.agent;

import flyteidl.admin.CreateTaskRequest;
import flyteidl.admin.Resource;
import flyteidl.core.LiteralMap;
import flyteidl.core.TaskExecution.Phase;
import flyteidl.core.VariableMap;
import io.smallrye.mutiny.Uni;
import java.time.Instant;
import java.util.List;
import turboprop.gateway.core.task.Attempt;
import turboprop.gateway.core.task.AttemptFailure;
import turboprop.gateway.core.task.TaskFiles;
import turboprop.gateway.core.task.TaskReports;
import turboprop.gateway.runners.agent.client.AgentRequests;
import turboprop.v1.AttemptReport;
import turboprop.v1.Data;
import turboprop.workflow.types.Types;
import turboprop.workflow.types.ValueChecks;

/** Gathers what goes to an agent and stores what comes back. Small values touch no file. */
record AgentPayloads(TaskFiles files) {

  String outputPrefix(Attempt attempt) {
    return files.layout(attempt).outputPrefix();
  }

  Uni<CreateTaskRequest> request(Attempt attempt) {
    List<String> given = attempt.template().getContainer().getArgsList();
    Uni<List<String>> rendered =
        given.isEmpty() ? Uni.createFrom().item(given) : files.render(attempt, given);
    return rendered.chain(
        arguments ->
            files
                .inputs(attempt)
                .map(
                    inputs ->
                        AgentRequests.create(attempt, arguments, inputs, outputPrefix(attempt))));
  }

  /** Adds the outputs to a final report, or turns it into a failure. It never fails. */
  Uni<AttemptReport> conclude(Attempt attempt, Resource resource, AttemptReport verdict) {
    if (verdict.getPhase() != Phase.SUCCEEDED) {
      return Uni.createFrom().item(verdict);
    }
    // Storing the outputs may take any time, and is no part of the work.
    Instant answeredAt = Instant.now();
    return Uni.createFrom()
        .deferred(() -> result(attempt, resource))
        .onFailure()
        .recoverWithItem(AttemptFailure::reportOf)
        .map(
            result ->
                TaskReports.endedBy(verdict.toBuilder().mergeFrom(result).build(), answeredAt));
  }

  /** Outputs that are absent, not just empty, mean that the job wrote files of its own. */
  private Uni<AttemptReport> result(Attempt attempt, Resource resource) {
    if (!attempt.declaresOutputs()) {
      return Uni.createFrom().item(TaskReports.succeeded(Data.getDefaultInstance()));
    }
    if (resource.hasOutputs()) {
      requireDeclaredTypes(attempt, resource.getOutputs());
      return files.carry(attempt, resource.getOutputs()).map(TaskReports::succeeded);
    }
    return files
        .outcome(attempt)
        .invoke(
            outcome -> {
              if (outcome.getOutputs().hasInline()) {
                requireDeclaredTypes(attempt, outcome.getOutputs().getInline());
              }
            });
  }

  private static void requireDeclaredTypes(Attempt attempt, LiteralMap outputs) {
    VariableMap declared = attempt.template().getInterface().getOutputs();
    List<String> faults = ValueChecks.checkOutputs(outputs, declared);
    if (!faults.isEmpty() && !(attempt.id().hasElement() && fitAsElements(outputs, declared))) {
      throw new AttemptFailure(
          TaskReports.permanentUserFailure(
              "OutputTypeMismatch",
              "The agent's outputs do not fit the task's interface: " + String.join("; ", faults)));
    }
  }

  /** The template of a mapped Python task declares the lists that its elements add up to. */
  private static boolean fitAsElements(LiteralMap outputs, VariableMap lists) {
    return ValueChecks.checkOutputs(outputs, Types.elementsOf(lists)).isEmpty();
  }
}
