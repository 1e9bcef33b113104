package turboprop.gateway.runners.agent.deployment;

import java.io.File;
import java.nio.file.Path;
import java.util.Map;
import java.util.Optional;
import turboprop.gateway.core.task.InheritedVariables;
import turboprop.gateway.core.task.PythonSettings;
import turboprop.gateway.core.task.TaskEnvironment;
import turboprop.runtime.config.Configuration;

/** The Python that serves the local connectors, which is the one that runs tasks. */
record LocalConnectorSettings(String python, Map<String, String> variables) {
  static LocalConnectorSettings read(
      Configuration configuration, Map<String, String> gatewayEnvironment) {
    PythonSettings process = PythonSettings.read(configuration);
    Map<String, String> variables = InheritedVariables.of(gatewayEnvironment);
    Optional<Path> bin =
        Optional.ofNullable(Path.of(process.python()).getParent()).map(Path::toAbsolutePath);
    bin.ifPresent(
        first ->
            variables.merge(
                "PATH", first.toString(), (rest, own) -> own + File.pathSeparator + rest));
    process
        .secretsDir()
        .ifPresent(folder -> variables.put("FLYTE_SECRETS_DEFAULT_DIR", folder.toString()));
    variables.putAll(TaskEnvironment.read(configuration).defaults());
    return new LocalConnectorSettings(process.python(), Map.copyOf(variables));
  }
}
