package turboprop.cli.output;

import com.google.protobuf.Message;
import java.io.PrintWriter;
import java.util.function.Supplier;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.ScopeType;
import picocli.CommandLine.Spec;

/** The {@code --output} option. Results go to standard output, and remarks to standard error. */
public final class OutputOption {
  /** In lower case, as help and completion show them. */
  enum OutputFormat {
    text,
    json
  }

  @Spec(Spec.Target.MIXEE)
  private CommandSpec spec;

  @Option(
      names = {"-o", "--output"},
      paramLabel = "FORMAT",
      scope = ScopeType.INHERIT,
      description = "text (the default) or json.")
  private OutputFormat format = OutputFormat.text;

  public boolean isJson() {
    return format == OutputFormat.json;
  }

  public void print(Message answer, Supplier<String> text) {
    line(isJson() ? JsonLine.of(answer) : text.get());
  }

  public void line(String text) {
    write(text + "\n");
  }

  public void write(String text) {
    PrintWriter out = spec.commandLine().getOut();
    out.print(text);
    if (out.checkError()) {
      throw new OutputClosed();
    }
  }

  public void remark(String text) {
    spec.commandLine().getErr().println(DisplayText.plain(text));
  }
}
