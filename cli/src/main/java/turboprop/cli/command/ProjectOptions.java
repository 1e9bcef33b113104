package turboprop.cli.command;

import picocli.CommandLine.Option;

/** The {@code --project} and {@code --domain} options, with pyflyte's defaults. */
final class ProjectOptions {
  @Option(
      names = {"-p", "--project"},
      paramLabel = "PROJECT",
      defaultValue = "${env:FLYTE_DEFAULT_PROJECT:-flytesnacks}",
      description = "Default: ${DEFAULT-VALUE}")
  String project = "";

  @Option(
      names = {"-d", "--domain"},
      paramLabel = "DOMAIN",
      defaultValue = "${env:FLYTE_DEFAULT_DOMAIN:-development}",
      description = "Default: ${DEFAULT-VALUE}")
  String domain = "";
}
