package turboprop.cli.command;

import java.nio.charset.StandardCharsets;
import java.util.Scanner;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import turboprop.cli.CommandException;
import turboprop.cli.output.DisplayText;
import turboprop.cli.output.Terminal;
import turboprop.v1.DeleteExecutionRequest;

@Command(
    name = "delete",
    description = {
      "Delete an execution that has ended, with its children and data.",
      "Data that a cache entry or another execution points to stays. A terminal is asked first."
    },
    footer = {"%nExample:", "  turboprop delete --yes f8a2c41d9e07b4c35a1f"})
public final class DeleteCommand extends ExecutionCommand implements Runnable {
  @Option(
      names = {"-y", "--yes"},
      description = "Do not ask.")
  private boolean confirmed;

  @Override
  public void run() {
    var request = DeleteExecutionRequest.newBuilder().setId(executionId()).build();
    String name = DisplayText.of(request.getId());
    if (!confirmed && Terminal.canAsk()) {
      confirm(name);
    }
    var answer = connection.call(api -> api.deleteExecution(request));
    long children = answer.getDeletedExecutions() - 1;
    String others = children > 0 ? " and " + DisplayText.count(children, "child execution") : "";
    output.print(answer, () -> "Deleted %s%s.".formatted(name, others));
  }

  private void confirm(String name) {
    output.remark("Delete %s on %s for good? [y/N]".formatted(name, connection.endpoint()));
    var input = new Scanner(System.in, StandardCharsets.UTF_8);
    if (!input.hasNextLine() || !input.nextLine().strip().matches("(?i)y|yes")) {
      throw new CommandException("Nothing was deleted: answer yes, or give --yes");
    }
  }
}
