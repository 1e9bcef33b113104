package turboprop.gateway.runners.process.python;

import java.io.File;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import turboprop.gateway.core.task.InheritedVariables;
import turboprop.gateway.runners.process.files.WorkDir;

/** A Python that runs tasks, and the variables that they inherit from the gateway. */
public record Interpreter(String executable, Map<String, String> environment) {
  /** Links are not resolved: that would lead out of a virtual environment. */
  public static Interpreter of(String name, Map<String, String> gatewayEnvironment) {
    Map<String, String> inherited = InheritedVariables.of(gatewayEnvironment);
    String searchPath = inherited.getOrDefault("PATH", "/usr/bin:/bin");
    Path executable =
        candidates(name, searchPath).filter(Files::isExecutable).findFirst().orElse(Path.of(name));
    if (executable.isAbsolute()) {
      inherited.put("PATH", executable.getParent() + File.pathSeparator + searchPath);
    }
    return new Interpreter(executable.toString(), Map.copyOf(inherited));
  }

  /** The interpreter of a virtual environment, which sees no packages but its own. */
  Interpreter in(Path environmentFolder) {
    Map<String, String> own = new HashMap<>(environment);
    own.keySet().removeAll(List.of("PYTHONPATH", "PYTHONHOME"));
    own.put("VIRTUAL_ENV", environmentFolder.toString());
    return of(environmentFolder.resolve("bin/python").toString(), own);
  }

  /** These variables replace the inherited ones. */
  public Interpreter with(Map<String, String> variables) {
    Map<String, String> all = new HashMap<>(environment);
    all.putAll(variables);
    return new Interpreter(executable, Map.copyOf(all));
  }

  /** With the gateway's modules last on its path. flytekit finds its hooks there. */
  public Interpreter withModules(WorkDir workDir) {
    String own = environment.getOrDefault("PYTHONPATH", "");
    String separator = own.isEmpty() ? "" : File.pathSeparator;
    return with(Map.of("PYTHONPATH", own + separator + workDir.modules()));
  }

  /** Runs one of the gateway's modules that needs only the standard library, and quickly. */
  public ProcessBuilder bare(WorkDir workDir, String module, String... arguments) {
    ProcessBuilder builder = command("-E", "-S", "-X", "utf8", "-m", module);
    builder.command().addAll(List.of(arguments));
    return builder.directory(workDir.modules().toFile());
  }

  public ProcessBuilder command(String... arguments) {
    var builder = new ProcessBuilder(executable);
    builder.command().addAll(List.of(arguments));
    builder.environment().clear();
    builder.environment().putAll(environment);
    return builder;
  }

  private static Stream<Path> candidates(String name, String searchPath) {
    Stream<Path> paths =
        name.contains(File.separator)
            ? Stream.of(Path.of(name))
            : Arrays.stream(searchPath.split(File.pathSeparator)).map(bin -> Path.of(bin, name));
    return paths.map(Path::toAbsolutePath);
  }
}
