package turboprop.sandbox.check;

import java.io.PrintWriter;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.Spec;
import turboprop.cli.CommandException;
import turboprop.cli.output.DisplayText;
import turboprop.sandbox.check.FlyteKeys.Loss;

/** Runs the services' own readers, so what it says is what a start would do. */
@Command(
    name = "check-config",
    description = {
      "Say which keys of a Flyte configuration are used, ignored or rejected, and what is lost.",
      "It starts nothing, and exits with 1 if any is rejected."
    })
public final class CheckConfigCommand implements Callable<Integer> {
  @Spec private CommandSpec spec;

  @Parameters(
      paramLabel = "FILE",
      description =
          "YAML files of settings, merged in this order, or folders of them, or the output of 'helm"
              + " template'. '-' is standard input.")
  private List<Path> files = new ArrayList<>();

  @Option(
      names = {"-n", "--namespace"},
      paramLabel = "NAME",
      description = "Read the release of Flyte in this Kubernetes namespace, with its Secrets.")
  private @Nullable String namespace;

  @Option(
      names = "--kubeconfig",
      paramLabel = "FILE",
      description = "The kubeconfig for --namespace. By default, the one that kubectl uses.")
  private @Nullable Path kubeconfig;

  @Option(names = "--context", paramLabel = "NAME", description = "The kubeconfig's context.")
  private @Nullable String context;

  @Option(
      names = "--write-values",
      paramLabel = "FILE",
      description = "Write the values of Turboprop's chart for this installation to a new file.")
  private @Nullable Path values;

  @Option(
      names = "--write-secrets",
      paramLabel = "FILE",
      description =
          "Write the settings that the values leave out as secret to a new, private file.")
  private @Nullable Path secrets;

  @Override
  public Integer call() {
    requireUsage(namespace != null || !files.isEmpty(), "Give a FILE or --namespace");
    requireUsage(
        namespace != null || (kubeconfig == null && context == null),
        "--kubeconfig and --context need --namespace");
    requireUsage(values != null || secrets == null, "--write-secrets needs --write-values");
    ConfigInputs inputs = ConfigInputs.read(files);
    if (namespace == null) {
      var release = new FlyteRelease(new ManifestObjects(inputs.manifests()));
      if (!inputs.manifests().isEmpty()
          && inputs.settings().isEmpty()
          && release.settings().isEmpty()) {
        throw new CommandException("The manifests hold none of Flyte's settings");
      }
      return check(release, inputs);
    }
    requireUsage(inputs.manifests().isEmpty(), "Give either manifests or --namespace");
    try (var cluster = new ClusterObjects(namespace, kubeconfig, context)) {
      var release = new FlyteRelease(cluster);
      if (release.containers().isEmpty()) {
        throw new CommandException("No Deployment in namespace " + namespace + " runs Flyte");
      }
      return check(release, inputs);
    }
  }

  private int check(FlyteRelease release, ConfigInputs inputs) {
    ConfigCheck check = ConfigCheck.of(release, inputs);
    list("Used", check.review().used().stream().map(String::valueOf).toList());
    int harmless = list("Ignored, with nothing lost", ignored(check, Loss.NOTHING));
    int tasks = list("Ignored, which changes how tasks run", ignored(check, Loss.TASKS));
    int other = list("Ignored, which changes something else", ignored(check, Loss.OTHER));
    int unknown =
        list(
            "Ignored, and unknown: misspelt, or not from Flyte 1.16", ignored(check, Loss.UNKNOWN));
    list("Also different from Flyte", check.omissions());
    list("Not checked", check.unchecked());
    int rejected = list("Rejected", check.rejections());
    if (values != null) {
      var chart = new ChartValues(check.review(), release);
      chart.write(values, secrets);
      list("Wrote " + values + ". Before you install", chart.steps(secrets));
    }
    out()
        .printf(
            "%d used, %d ignored, %d rejected.%n",
            check.review().used().size(), harmless + tasks + other + unknown, rejected);
    if (harmless + tasks + other + unknown > 0) {
      out()
          .printf(
              "Of the ignored, %d change how tasks run, %d change something else, and %d are unknown.%n",
              tasks, other, unknown);
    }
    out().flush();
    return rejected == 0 ? ExitCode.OK : ExitCode.SOFTWARE;
  }

  private static List<String> ignored(ConfigCheck check, Loss loss) {
    return check.ignored().stream()
        .filter(key -> key.loss() == loss)
        .map(key -> key.place() + (key.explanation().isEmpty() ? "" : ": " + key.explanation()))
        .toList();
  }

  /** Gives the number of lines. */
  private int list(String heading, List<String> lines) {
    if (!lines.isEmpty()) {
      out().println(heading + ":");
      lines.forEach(line -> out().println("  " + DisplayText.plain(line)));
      out().println();
    }
    return lines.size();
  }

  private void requireUsage(boolean condition, String message) {
    if (!condition) {
      throw new ParameterException(spec.commandLine(), message);
    }
  }

  private PrintWriter out() {
    return spec.commandLine().getOut();
  }
}
