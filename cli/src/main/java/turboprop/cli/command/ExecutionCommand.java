package turboprop.cli.command;

import flyteidl.core.WorkflowExecutionIdentifier;
import java.util.function.Consumer;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Parameters;
import turboprop.cli.CommandException;
import turboprop.cli.connection.AdminEndpoint;
import turboprop.v1.Transition;
import turboprop.v1.TurbopropServiceGrpc;
import turboprop.v1.WatchExecutionRequest;

/** A command whose first argument names an execution. */
abstract class ExecutionCommand extends ClientCommand {
  private static final Pattern LINK =
      Pattern.compile(
          "(https?://[^/]+)(?:/[^?#]*?)?/projects/([^/]+)/domains/([^/]+)/executions/([^/?#\\s.]+)"
              + "(?:[/?#].*|\\.?\\s*)");

  @Parameters(
      index = "0",
      paramLabel = "EXECUTION",
      description = "Its name, PROJECT/DOMAIN/NAME, or the URL that pyflyte printed.")
  private String execution = "";

  @Mixin private ProjectOptions where = new ProjectOptions();

  /** If the argument is a URL, this also points the connection at its host. */
  WorkflowExecutionIdentifier executionId() {
    Matcher link = LINK.matcher(execution);
    if (link.matches()) {
      connection.follow(AdminEndpoint.ofLink(link.group(1)));
      return id(link.group(2), link.group(3), link.group(4));
    }
    String[] parts = execution.split("/", -1);
    if (parts.length == 1) {
      return id(where.project, where.domain, execution);
    }
    if (parts.length == 3 && !execution.contains("://")) {
      return id(parts[0], parts[1], parts[2]);
    }
    throw new CommandException(
        "An execution is a name, PROJECT/DOMAIN/NAME or the URL of its page, got '%s'"
            .formatted(execution));
  }

  /** Reads the execution's transitions, and after an outage resumes behind the last one read. */
  void readTransitions(
      WatchExecutionRequest.Builder request, Consumer<Transition> each, Consumer<String> broken) {
    connection.stream(
        TurbopropServiceGrpc.getWatchExecutionMethod(),
        request::build,
        transition -> {
          request.setFromSequence(transition.getSequence() + 1);
          each.accept(transition);
        },
        broken);
  }

  private static WorkflowExecutionIdentifier id(String project, String domain, String name) {
    return WorkflowExecutionIdentifier.newBuilder()
        .setProject(project)
        .setDomain(domain)
        .setName(name)
        .build();
  }
}
