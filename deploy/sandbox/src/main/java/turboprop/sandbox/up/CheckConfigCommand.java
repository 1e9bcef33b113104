package turboprop.sandbox.up;

import java.io.PrintWriter;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.Spec;
import turboprop.runtime.config.ConfigException;
import turboprop.runtime.config.ConfigReview;
import turboprop.runtime.config.Configuration;

/** Runs the services' own readers, so what it says is what a start would do. */
@Command(
    name = "check-config",
    description = {
      "Say which keys of a Flyte configuration are used, ignored or rejected.",
      "It starts nothing, and exits with 1 if any is rejected."
    })
public final class CheckConfigCommand implements Callable<Integer> {
  @Spec private CommandSpec spec;

  @Parameters(
      paramLabel = "FILE",
      arity = "1..*",
      description = "YAML files of settings, merged in this order.")
  private List<Path> files = new ArrayList<>();

  @Override
  public Integer call() {
    List<Path> readable = new ArrayList<>();
    List<String> rejections = new ArrayList<>();
    for (Path file : files) {
      try {
        Configuration.load(List.of(file));
        readable.add(file);
      } catch (ConfigException unreadable) {
        rejections.add(String.valueOf(unreadable.getMessage()));
      }
    }
    ConfigReview review = ConfigReview.of(Configuration.load(readable), AllSettings::check);
    rejections.addAll(review.rejections());

    list("Used", review.used());
    list("Ignored", review.ignored());
    list("Not checked until what is rejected is mended", review.unchecked());
    list("Rejected", rejections);
    out()
        .println(
            "%d used, %d ignored, %d rejected."
                .formatted(review.used().size(), review.ignored().size(), rejections.size()));
    return rejections.isEmpty() ? ExitCode.OK : ExitCode.SOFTWARE;
  }

  private void list(String heading, List<String> lines) {
    if (!lines.isEmpty()) {
      out().println(heading + ":");
      lines.forEach(line -> out().println("  " + line));
      out().println();
    }
  }

  private PrintWriter out() {
    return spec.commandLine().getOut();
  }
}
