package turboprop.cli.command;

import java.time.Duration;
import java.util.Locale;
import java.util.StringJoiner;
import picocli.CommandLine.Command;
import turboprop.cli.output.DisplayText;
import turboprop.cli.output.TextTable;
import turboprop.v1.ExplainExecutionRequest;
import turboprop.v1.ExplainExecutionResponse;
import turboprop.workflow.Times;

@Command(name = "explain", description = "Say why an execution runs where, when and how it does.")
public final class ExplainCommand extends ExecutionCommand implements Runnable {
  @Override
  public void run() {
    var request = ExplainExecutionRequest.newBuilder().setId(executionId()).build();
    var answer = connection.call(api -> api.explainExecution(request));
    output.print(answer, () -> render(answer));
  }

  static String render(ExplainExecutionResponse answer) {
    var text = new StringJoiner("\n\n").add(summary(answer).toString());
    if (answer.getCandidatesCount() > 0) {
      text.add(candidates(answer).toString());
    }
    text.add(settings(answer).toString());
    if (answer.getNotesCount() > 0) {
      text.add(notes(answer).toString());
    }
    return text.toString();
  }

  private static TextTable notes(ExplainExecutionResponse answer) {
    var table = new TextTable().row("NODE", "UNLIKE IN A POD");
    for (var note : answer.getNotesList()) {
      table.row(note.getNodeId().isEmpty() ? "(all)" : note.getNodeId(), note.getText());
    }
    return table;
  }

  private static TextTable summary(ExplainExecutionResponse answer) {
    Duration budget = Times.duration(answer.getQueueingBudget());
    var table =
        new TextTable()
            .row("Cluster", answer.getCluster())
            .row("Accepted", DisplayText.of(answer.getAcceptedAt()))
            .row("Queueing budget", DisplayText.of(budget))
            .row("Deadline", DisplayText.of(answer.getDeadline()))
            .row("Admitted", DisplayText.of(answer.getAdmittedAt()));
    if (answer.getQueuePosition() > 0) {
      table.row("Place in queue", Long.toString(answer.getQueuePosition()));
    }
    if (!answer.getWaitingFor().isEmpty()) {
      table.row("Waiting for", answer.getWaitingFor());
    }
    for (var stall : answer.getStallsList()) {
      String since = DisplayText.of(stall.getSince());
      table.row(
          "Stalled", "in %s since %s: %s".formatted(stall.getService(), since, stall.getCause()));
    }
    return table;
  }

  private static TextTable candidates(ExplainExecutionResponse answer) {
    var table = new TextTable().row("CLUSTER", "SHARE", "LEFT OUT BECAUSE");
    for (var candidate : answer.getCandidatesList()) {
      String share = String.format(Locale.ROOT, "%.0f%%", 100 * candidate.getShare());
      table.row(candidate.getCluster(), share, candidate.getExcludedBecause());
    }
    return table;
  }

  private static TextTable settings(ExplainExecutionResponse answer) {
    var table = new TextTable().row("SETTING", "VALUE", "SOURCE");
    for (var setting : answer.getSettingsList()) {
      table.row(setting.getName(), setting.getValue(), setting.getSource());
    }
    return table;
  }
}
