package turboprop.sandbox;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.io.Resources;
import io.quarkus.runtime.annotations.QuarkusMain;
import java.io.FileDescriptor;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.PrintWriter;
import java.util.Objects;
import java.util.logging.Level;
import java.util.logging.Logger;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.IVersionProvider;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.ParseResult;
import picocli.CommandLine.ScopeType;
import turboprop.cli.CommandException;
import turboprop.cli.command.AgentsCommand;
import turboprop.cli.command.ClustersCommand;
import turboprop.cli.command.CompletionCommand;
import turboprop.cli.command.DeleteCommand;
import turboprop.cli.command.EventsCommand;
import turboprop.cli.command.EvictCommand;
import turboprop.cli.command.ExecutionsCommand;
import turboprop.cli.command.ExplainCommand;
import turboprop.cli.command.LogsCommand;
import turboprop.cli.command.SchedulesCommand;
import turboprop.cli.command.WatchCommand;
import turboprop.cli.importer.ImportCommand;
import turboprop.cli.output.DisplayText;
import turboprop.cli.output.OutputClosed;
import turboprop.embedded.StartFailure;
import turboprop.runtime.config.ConfigException;
import turboprop.sandbox.check.CheckConfigCommand;
import turboprop.sandbox.up.ServersCommand;
import turboprop.sandbox.up.UpCommand;

/** The entry point. Quarkus starts only if {@code up} asks for it. */
@QuarkusMain
@Command(
    name = "turboprop",
    description = "A workflow backend for flytekit, pyflyte and Flyte's agents.",
    footer = {"", "To begin, run 'turboprop up' and then 'pyflyte run --remote FILE WORKFLOW'."},
    mixinStandardHelpOptions = true,
    versionProvider = Main.VersionProvider.class,
    scope = ScopeType.INHERIT,
    subcommands = {
      UpCommand.class,
      ExecutionsCommand.class,
      WatchCommand.class,
      LogsCommand.class,
      EventsCommand.class,
      ExplainCommand.class,
      DeleteCommand.class,
      EvictCommand.class,
      AgentsCommand.class,
      ClustersCommand.class,
      SchedulesCommand.class,
      CheckConfigCommand.class,
      ImportCommand.class,
      CompletionCommand.class,
      ServersCommand.class
    })
public final class Main {
  Main() {}

  public static void main(String... arguments) {
    silenceLogging();
    // System.out would hide that the reader of a pipe has gone.
    var out = new PrintWriter(new FileOutputStream(FileDescriptor.out), true, UTF_8);
    System.exit(commandLine().setOut(out).execute(arguments));
  }

  /** Until Quarkus configures logging it keeps every record, and prints all if it never does. */
  static void silenceLogging() {
    Logger.getLogger("").setLevel(Level.OFF);
  }

  public static CommandLine commandLine() {
    return new CommandLine(new Main())
        .setExpandAtFiles(false)
        .setCaseInsensitiveEnumValuesAllowed(true)
        .setParameterExceptionHandler((mistake, arguments) -> explain(mistake))
        .setExecutionExceptionHandler(Main::report);
  }

  private static int explain(ParameterException mistake) {
    CommandLine command = mistake.getCommandLine();
    if (command.getParent() == null && command.getParseResult().originalArgs().isEmpty()) {
      command.usage(command.getErr());
    } else {
      String name = command.getCommandSpec().qualifiedName();
      command
          .getErr()
          .println("turboprop: %s (see '%s --help')".formatted(mistake.getMessage(), name));
    }
    return ExitCode.USAGE;
  }

  private static int report(Exception failure, CommandLine command, ParseResult parsed)
      throws Exception {
    if (failure instanceof CommandException
        || failure instanceof ConfigException
        || failure instanceof StartFailure) {
      String message = Objects.toString(failure.getMessage());
      command.getErr().println("turboprop: " + DisplayText.plain(message));
      return ExitCode.SOFTWARE;
    }
    if (failure instanceof OutputClosed) {
      return OutputClosed.EXIT_CODE;
    }
    throw failure;
  }

  static final class VersionProvider implements IVersionProvider {
    @Override
    public String[] getVersion() throws IOException {
      String version = Resources.toString(Main.class.getResource("version.txt"), UTF_8);
      return new String[] {"turboprop " + version.strip()};
    }
  }
}
