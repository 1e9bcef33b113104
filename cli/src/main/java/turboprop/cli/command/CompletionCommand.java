package turboprop.cli.command;

import picocli.AutoComplete;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.Spec;

@Command(
    name = "completion",
    description = "Print the script that completes commands and options in bash and zsh.",
    footer = {
      "%nExample:",
      "  turboprop completion > ~/.turboprop-completion",
      "  echo 'source ~/.turboprop-completion' >> ~/.bashrc   # or ~/.zshrc"
    })
public final class CompletionCommand implements Runnable {
  enum ShellName {
    bash,
    zsh
  }

  @Spec private CommandSpec spec;

  @SuppressWarnings("UnusedVariable") // People name their shell, and one script serves both.
  @Parameters(arity = "0..1", paramLabel = "SHELL", description = "bash or zsh.")
  private ShellName shell = ShellName.bash;

  @Override
  public void run() {
    CommandLine root = spec.root().commandLine();
    spec.commandLine().getOut().println(AutoComplete.bash(root.getCommandName(), root));
  }
}
