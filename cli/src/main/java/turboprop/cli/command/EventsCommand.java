package turboprop.cli.command;

import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import turboprop.cli.progress.TransitionText;
import turboprop.v1.WatchExecutionRequest;

@Command(
    name = "events",
    description = {
      "Print an execution's transitions, one to a line, until it has ended.",
      "As JSON they are whole, with inputs and outputs."
    },
    footer = {
      "%nExamples:",
      "  turboprop events f8a2c41d9e07b4c35a1f",
      "  turboprop events f8a2c41d9e07b4c35a1f -o json | jq 'select(.node_changed)'"
    })
public final class EventsCommand extends ExecutionCommand implements Runnable {
  @Option(
      names = "--from",
      paramLabel = "NUMBER",
      converter = ValueConverter.FromZero.class,
      description = "The first transition to print. Default: 1")
  private int from = 1;

  @Option(names = "--execution-only", description = "Only changes of the execution's own phase.")
  private boolean executionOnly;

  @Override
  public void run() {
    var request =
        WatchExecutionRequest.newBuilder()
            .setId(executionId())
            .setFromSequence(from)
            .setExecutionOnly(executionOnly);
    readTransitions(
        request,
        transition ->
            output.print(
                transition,
                () -> "%-5d %s".formatted(transition.getSequence(), TransitionText.of(transition))),
        output::remark);
  }
}
