package turboprop.gateway.runners.process.python;

import java.util.Optional;
import turboprop.gateway.runners.process.files.BuiltImage;
import turboprop.gateway.runners.process.files.ProcessNotes;

/**
 * What stands in for a task's image.
 *
 * @param built missing if the interpreter is one that the host had already
 * @param isChosen whether a setting names the interpreter for this image
 */
public record PythonEnvironment(
    ImageName image, Interpreter python, Optional<BuiltImage> built, boolean isChosen) {
  static PythonEnvironment of(
      ImageName image, Interpreter host, Optional<BuiltImage> built, boolean isChosen) {
    Interpreter own = built.flatMap(BuiltImage::environment).map(host::in).orElse(host);
    Interpreter python = built.map(it -> own.with(it.variables(own.environment()))).orElse(own);
    return new PythonEnvironment(image, python, built, isChosen);
  }

  public void describe(ProcessNotes notes) {
    if (built.filter(BuiltImage::isImageSpec).isEmpty() && !isChosen && !image.isDefault()) {
      notes.inform(
          "The image %s is not used: the task runs in %s. turboprop.process.images can name another interpreter for it."
              .formatted(image.text(), python.executable()));
    }
    if (built.flatMap(BuiltImage::source).isPresent()) {
      notes.warn(
          "The files that the ImageSpec copies are in the working folder, and not in /root.");
    }
    built
        .map(BuiltImage::ignored)
        .filter(parts -> !parts.isEmpty())
        .map(parts -> String.join(", ", parts))
        .map("A process cannot honour these parts of the task's ImageSpec: %s."::formatted)
        .ifPresent(notes::warn);
  }
}
