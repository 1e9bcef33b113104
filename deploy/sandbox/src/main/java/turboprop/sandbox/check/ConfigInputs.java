package turboprop.sandbox.check;

import com.fasterxml.jackson.databind.JsonNode;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import turboprop.runtime.config.ConfigException;
import turboprop.runtime.config.ConfigText;

/**
 * The files on the command line, sorted by what they hold.
 *
 * @param unreadable a message for each file that cannot be read
 */
record ConfigInputs(List<ConfigText> settings, List<JsonNode> manifests, List<String> unreadable) {

  /** A folder stands for the YAML files below it, and {@code -} for standard input. */
  static ConfigInputs read(List<Path> arguments) {
    var inputs = new ConfigInputs(new ArrayList<>(), new ArrayList<>(), new ArrayList<>());
    for (Path argument : arguments) {
      try {
        filesOf(argument).forEach(inputs::add);
      } catch (IOException | UncheckedIOException e) {
        inputs.unreadable.add(argument + ": cannot be read: " + e.getMessage());
      }
    }
    return inputs;
  }

  private void add(Path file) {
    try {
      ConfigText text = file.toString().equals("-") ? standardInput() : ConfigText.read(file);
      List<JsonNode> objects = ManifestObjects.parse(text);
      manifests.addAll(objects);
      if (objects.isEmpty()) {
        settings.add(text);
      }
    } catch (ConfigException e) {
      unreadable.add(String.valueOf(e.getMessage()));
    }
  }

  /** A command that fails before a pipe must not pass for an installation with nothing to lose. */
  private static ConfigText standardInput() {
    ConfigText text = ConfigText.read("standard input", System.in);
    if (text.yaml().isBlank()) {
      throw new ConfigException(text.source(), "is empty");
    }
    return text;
  }

  /** A mounted ConfigMap has each file a second time, in a hidden folder. */
  private static List<Path> filesOf(Path argument) throws IOException {
    if (!Files.isDirectory(argument)) {
      return List.of(argument);
    }
    try (Stream<Path> below = Files.walk(argument.resolve("."))) {
      List<Path> files =
          below
              .map(Path::normalize)
              .filter(file -> file.toString().matches(".*\\.ya?ml") && Files.isRegularFile(file))
              .filter(file -> !("/" + argument.normalize().relativize(file)).contains("/."))
              .sorted()
              .toList();
      if (files.isEmpty()) {
        throw new IOException("the folder has no YAML file");
      }
      return files;
    }
  }

  /** Leaves out the contents, which may be private. */
  @Override
  public String toString() {
    return settings.toString();
  }
}
