package turboprop.cli.command;

import flyteidl.core.WorkflowExecutionIdentifier;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Parameters;
import turboprop.cli.CommandException;
import turboprop.cli.connection.AdminConnection;
import turboprop.cli.connection.AdminEndpoint;

/** The argument that names an execution. */
final class ExecutionArgument {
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
  WorkflowExecutionIdentifier resolve(AdminConnection connection) {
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

  private static WorkflowExecutionIdentifier id(String project, String domain, String name) {
    return WorkflowExecutionIdentifier.newBuilder()
        .setProject(project)
        .setDomain(domain)
        .setName(name)
        .build();
  }
}
